"""Installs and builds what a benchmark needs, under build/, and enters its namespaces."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.cluster import Broker, output_of

ROOT = Path(__file__).resolve().parent.parent
WARREN_SBIN = ROOT / "build/release/sbin"
DEBIAN_RABBITMQ = Path("/usr/lib/rabbitmq/bin")
CONDA_RABBITMQ = "rabbitmq-server=4.2.5"
AMQPLIB = "amqplib@0.10.9"

_SOURCES = ROOT / "bench/clients"
_TOOLS = ROOT / "build/benchmark-tools"
_ISOLATED = "WARREN_BENCHMARK_ISOLATED"
_PACKAGES = {
    "pika": ["python3-pika"],
    "amqplib": ["nodejs"],
    "go": ["golang-go", "golang-github-rabbitmq-amqp091-go-dev"],
    "c": ["gcc", "librabbitmq-dev"],
    "haproxy": ["haproxy"],
}


def say(text: str) -> None:
    print(text, file=sys.stderr)


def _run(*command: object, **variables: str) -> None:
    words = [str(word) for word in command]
    subprocess.run(words, env=os.environ | variables, stdout=sys.stderr, check=True)


def install_packages(*names: str) -> None:
    script = 'source "$0" && install_packages "$@"'
    _run("bash", "-c", script, ROOT / "scripts/common.sh", *names)


def install_warren() -> None:
    if not WARREN_SBIN.exists():
        _run(ROOT / "scripts/build")


def install_rabbitmqs() -> list[Path]:
    """Returns their folders of commands, oldest first."""
    install_packages("rabbitmq-server")
    prefix = _TOOLS / CONDA_RABBITMQ.replace("=", "-")
    if not (prefix / "bin/rabbitmq-server").exists():
        if not shutil.which("micromamba"):
            say(f"Without micromamba, {CONDA_RABBITMQ} is left out")
            return [DEBIAN_RABBITMQ]
        _run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", CONDA_RABBITMQ)
    return [DEBIAN_RABBITMQ, prefix / "bin"]


def rabbitmq_in(sbin: Path) -> Broker:
    with tempfile.TemporaryDirectory() as home:
        environment = Broker("", sbin).environment(Path(home))
        version = output_of([sbin / "rabbitmqctl", "version"], environment).strip()
    return Broker(f"RabbitMQ {version}", sbin)


def install_tool(name: str) -> None:
    """A client library with the program that uses it, or HAProxy."""
    install_packages(*_PACKAGES[name])
    _TOOLS.mkdir(parents=True, exist_ok=True)
    if name == "amqplib" and not (_TOOLS / "node_modules/amqplib").exists():
        if not shutil.which("npm"):
            install_packages("npm")
        _run("npm", "install", "--silent", "--ignore-scripts", "--prefix", _TOOLS, AMQPLIB)
    elif name == "go":
        build = ["go", "build", "-o", _TOOLS / "go", _SOURCES / "client.go"]
        _run(*build, GOPATH="/usr/share/gocode", GO111MODULE="off")
    elif name == "c":
        _run("gcc", "-O2", "-Wall", "-o", _TOOLS / "c", _SOURCES / "client.c", "-lrabbitmq")


def client_command(name: str) -> list[str]:
    if name == "pika":
        return ["/usr/bin/python3", str(_SOURCES / "client.py")]
    if name == "amqplib":
        return ["env", f"NODE_PATH={_TOOLS}/node_modules", "node", str(_SOURCES / "client.js")]
    return [str(_TOOLS / name)]


def is_isolated() -> bool:
    return _ISOLATED in os.environ


def isolate(*more_arguments: str) -> None:
    """Starts again in namespaces with only loopback, whose processes all end when this one does."""
    if is_isolated():
        _run("ip", "link", "set", "lo", "up")
        return
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    variables = {_ISOLATED: "1", "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    command = [*unshare, sys.executable, *sys.argv, *more_arguments]
    os.execvpe("unshare", command, os.environ | variables)
