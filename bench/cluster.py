"""Nodes on loopback, for any broker that has RabbitMQ's commands."""

import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

BOOT_SECONDS_MAX = 120
COMMAND_SECONDS_MAX = 120


class BenchmarkError(Exception):
    """A failure that a person will read."""


@dataclass(frozen=True)
class Broker:
    name: str
    sbin: Path
    is_rival: bool
    is_watched: bool = False  # It serves the HTTP API and metrics.


class Node:
    def __init__(self, broker: Broker, home: Path, number: int) -> None:
        self.name = f"bench{number}@localhost"
        self.port = 5671 + number
        self.uri = f"amqp://127.0.0.1:{self.port}"
        self.http_port = 15671 + number
        self.metrics_port = 15691 + number
        self._sbin = broker.sbin
        self._folder = home / f"node{number}"
        self._folder.mkdir()
        ports = (
            f"management.tcp.port = {self.http_port}\nprometheus.tcp.port = {self.metrics_port}\n"
        )
        plugins = "rabbitmq_management,rabbitmq_prometheus" if broker.is_watched else ""
        (self._folder / "rabbitmq.conf").write_text(ports if broker.is_watched else "")
        (self._folder / "enabled_plugins").write_text(f"[{plugins}].\n")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("RABBITMQ_")}
        self._environment = inherited | {
            "HOME": str(home),
            "WARREN_RUN_DIR": str(home / "run"),
            "LANG": "C.UTF-8",
            "RABBITMQ_NODENAME": self.name,
            "RABBITMQ_NODE_PORT": str(self.port),
            "RABBITMQ_MNESIA_BASE": str(self._folder / "data"),
            "RABBITMQ_LOG_BASE": str(self._folder / "log"),
            "RABBITMQ_CONFIG_FILE": str(self._folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self._folder / "enabled_plugins"),
        }
        self._console = self._folder / "console.log"
        with self._console.open("wb") as console:
            self.process = subprocess.Popen(
                [self._sbin / "rabbitmq-server"],
                env=self._environment,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )

    def await_serving(self) -> None:
        deadline = time.monotonic() + BOOT_SECONDS_MAX
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.1)
        last_words = self._console.read_text(errors="replace")[-2000:]
        raise BenchmarkError(f"{self.name} did not start:\n{last_words}")

    def ctl(self, *words: str) -> None:
        command = [str(self._sbin / "rabbitmqctl"), *words]
        done = subprocess.run(
            command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=COMMAND_SECONDS_MAX,
        )
        if done.returncode != 0:
            said = (done.stdout + done.stderr).strip()
            raise BenchmarkError(f"rabbitmqctl {' '.join(words)}: {said}")

    def join(self, other: "Node") -> None:
        self.ctl("stop_app")
        self.ctl("join_cluster", other.name)
        self.ctl("start_app")
        self.await_serving()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        # The rest of the group holds the ports until its last thread ends. As the namespace's
        # first process, this one inherits them and can wait for that.
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-self.process.pid, 0)


def cpu_seconds(nodes: list[Node]) -> float:
    """User and system time that the nodes' process groups have used so far."""
    groups = {node.process.pid for node in nodes}
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            group, user_ticks, system_ticks = (int(fields[index]) for index in (2, 11, 12))
            if group in groups:
                ticks += user_ticks + system_ticks
    return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def cluster(broker: Broker, size: int, data: Path) -> Iterator[list[Node]]:
    """A new cluster with default settings. Its nodes and data are gone afterwards."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-", dir=data)))
        cookie = home / ".erlang.cookie"
        cookie.write_text(secrets.token_hex(16))
        cookie.chmod(0o400)
        nodes = []
        for number in range(1, size + 1):
            nodes.append(Node(broker, home, number))
            stack.callback(nodes[-1].kill)
        for node in nodes:
            node.await_serving()
            node.ctl("await_startup")
        for node in nodes[1:]:
            node.join(nodes[0])
        yield nodes
