"""Nodes on loopback, for any broker that has RabbitMQ's commands."""

import base64
import http.client
import json
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BOOT_SECONDS_MAX = 300
COMMAND_SECONDS_MAX = 120
TLS_PORT = 5671
WARREN = "Warren"


class BenchmarkError(Exception):
    """A failure that a person will read."""


FAILURES = (BenchmarkError, OSError, subprocess.SubprocessError, http.client.HTTPException)


def output_of(
    command: Sequence[object],
    env: Mapping[str, str] | None = None,
    seconds_max: float = COMMAND_SECONDS_MAX,
) -> str:
    """The command must succeed."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=seconds_max,
    )
    if done.returncode != 0:
        raise BenchmarkError(f"{' '.join(words)}: {(done.stdout + done.stderr).strip()[-2000:]}")
    return done.stdout


@dataclass(frozen=True)
class Broker:
    name: str
    sbin: Path

    @property
    def is_rival(self) -> bool:
        return self.name != WARREN

    @property
    def has_mirrors(self) -> bool:
        return not self.is_rival or self.name.startswith("RabbitMQ 3.")

    def environment(self, home: Path) -> dict[str, str]:
        ours = ("RABBITMQ_", "WARREN_")
        return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | {
            # A RabbitMQ that is not the system's keeps its Erlang beside its commands.
            "PATH": f"{self.sbin}:{os.environ['PATH']}",
            "HOME": str(home),
            "WARREN_RUN_DIR": str(home / "run"),
            "LANG": "C.UTF-8",
        }


@dataclass(frozen=True)
class Setup:
    """How a cluster differs from the defaults."""

    nodes: int = 1
    is_watched: bool = False  # It serves the HTTP API and metrics.
    has_tls: bool = False
    shards: int | None = None  # Only Warren has them.


class Node:
    def __init__(self, broker: Broker, setup: Setup, home: Path, number: int) -> None:
        self.name = f"bench{number}@localhost"
        self.port = 5671 + number
        self.uri = f"amqp://127.0.0.1:{self.port}"
        self.http_port = 15671 + number
        self.metrics_port = 15691 + number
        self.certificate = home / "certificate.pem"
        self._sbin = broker.sbin
        self._folder = home / f"node{number}"
        self._folder.mkdir()
        self.data = self._folder / "data"
        self._console = self._folder / "console.log"
        plugins = "rabbitmq_management,rabbitmq_prometheus" if setup.is_watched else ""
        (self._folder / "rabbitmq.conf").write_text(self._configure(setup))
        (self._folder / "enabled_plugins").write_text(f"[{plugins}].\n")
        self._environment = broker.environment(home) | {
            "RABBITMQ_NODENAME": self.name,
            "RABBITMQ_NODE_PORT": str(self.port),
            "RABBITMQ_MNESIA_BASE": str(self.data),
            "RABBITMQ_LOG_BASE": str(self._folder / "log"),
            "RABBITMQ_CONFIG_FILE": str(self._folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self._folder / "enabled_plugins"),
        }
        self.launch()

    def _configure(self, setup: Setup) -> str:
        settings: dict[str, object] = {"warren.shards": setup.shards} if setup.shards else {}
        if setup.is_watched:
            settings["management.tcp.port"] = self.http_port
            settings["prometheus.tcp.port"] = self.metrics_port
        if setup.has_tls:
            key = self._folder / "key.pem"
            request = "openssl req -x509 -noenc -newkey rsa:2048 -subj /CN=localhost".split()
            output_of([*request, "-out", self.certificate, "-keyout", key])
            settings["listeners.ssl.default"] = TLS_PORT
            settings["ssl_options.certfile"] = self.certificate
            settings["ssl_options.keyfile"] = key
        return "".join(f"{key} = {value}\n" for key, value in settings.items())

    def launch(self) -> None:
        self._launched_at = time.monotonic()
        with self._console.open("ab") as console:
            self._process = subprocess.Popen(
                [self._sbin / "rabbitmq-server"],
                env=self._environment,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )

    def await_serving(self) -> float:
        """Waits for the answer to AMQP's greeting, and returns the seconds since the launch."""
        while self._process.poll() is None and self._age_seconds() < BOOT_SECONDS_MAX:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 5) as client:
                client.sendall(b"AMQP\0\0\x09\x01")
                if client.recv(1):
                    return self._age_seconds()
            time.sleep(min(0.001 + self._age_seconds() / 100, 0.05))
        last_words = self._console.read_text(errors="replace")[-2000:]
        raise BenchmarkError(f"{self.name} did not start:\n{last_words}")

    def _age_seconds(self) -> float:
        return time.monotonic() - self._launched_at

    def ctl(self, *words: str) -> str:
        return output_of([self._sbin / "rabbitmqctl", *words], self._environment)

    def join(self, other: "Node") -> None:
        self.ctl("stop_app")
        self.ctl("join_cluster", other.name)
        self.ctl("start_app")
        self.await_serving()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        # The rest of the group holds the ports until its last thread ends. As the namespace's
        # first process, this one inherits them and can wait for that.
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-self._process.pid, 0)

    def _process_ids(self) -> Iterator[int]:
        for path in Path("/proc").glob("[0-9]*"):
            with suppress(ProcessLookupError):
                if os.getpgid(int(path.name)) == self._process.pid:
                    yield int(path.name)

    def cpu_seconds(self) -> float:
        """User and system time since the launch."""
        total = 0.0
        for process_id in self._process_ids():
            with suppress(OSError):
                # What clock_getcpuclockid gives. /proc counts only hundredths of a second.
                total += time.clock_gettime(~process_id << 3 | 2)
        return total

    def memory_bytes(self) -> int:
        """Resident and anonymous."""
        total = 0
        for process_id in self._process_ids():
            with suppress(OSError):
                for line in Path(f"/proc/{process_id}/status").read_text().splitlines():
                    if line.startswith("RssAnon:"):
                        total += int(line.split()[1]) * 1024
        return total

    def evict_files(self) -> None:
        """Drops this node's data from the page cache."""
        for path in self.data.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
                os.fsync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def cpu_seconds(nodes: list[Node]) -> float:
    return sum(node.cpu_seconds() for node in nodes)


def fetch(port: int, path: str, body: Any = None) -> bytes:
    """A GET, or a POST of `body`: bytes, or a value to send as JSON."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=COMMAND_SECONDS_MAX)
    headers = {
        "Authorization": "Basic " + base64.b64encode(b"guest:guest").decode(),
        "Content-Type": "application/json",
    }
    content = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection.request("POST" if body else "GET", path, content, headers)
    response = connection.getresponse()
    text = response.read()
    connection.close()
    if response.status >= 300:
        raise BenchmarkError(f"{path}: {response.status} {text!r}")
    return text


@dataclass(frozen=True)
class Cluster:
    broker: Broker
    nodes: list[Node]
    boot_seconds: float  # Of the first node.


@contextmanager
def start_cluster(broker: Broker, setup: Setup, data: Path) -> Iterator[Cluster]:
    """Its nodes and data are gone afterwards."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-", dir=data)))
        cookie = home / ".erlang.cookie"
        cookie.write_text(secrets.token_hex(16))
        cookie.chmod(0o400)
        nodes = []
        for number in range(1, setup.nodes + 1):
            nodes.append(Node(broker, setup, home, number))
            stack.callback(nodes[-1].kill)
        boot_seconds = nodes[0].await_serving()
        for node in nodes:
            node.await_serving()
            node.ctl("await_startup")
        for node in nodes[1:]:
            node.join(nodes[0])
        if setup.nodes > 1 and broker.has_mirrors:
            # Only the classic queues that `warren perf` names.
            nodes[0].ctl("set_policy", "mirrored", "^perf-", '{"ha-mode":"all"}')
        yield Cluster(broker, nodes, boot_seconds)
