"""`warren local`, on a host of its own."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pika
import pytest

from harness import PATIENCE_SECONDS, Endpoint, Lab, Node, becomes, eventually

NODES = [f"warren{port}@localhost" for port in (5672, 5673, 5674)]
GETTING_STARTED = Path(__file__).resolve().parents[3] / "docs/getting-started.md"


class Local:
    def __init__(self, sbin: Path, machine: Node) -> None:
        self.machine = machine
        self._command = [*machine.host.enter, str((sbin / "rabbitmqctl").resolve()), "local"]

    @contextlib.contextmanager
    def started(self, *options: str) -> Iterator["subprocess.Popen[str]"]:
        with subprocess.Popen(
            [*self._command, *options],
            env=self.machine.env,
            cwd=self.machine.home,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def connect(self, port: int) -> pika.BlockingConnection:
        with self.machine.host.entered():
            endpoint = Endpoint("127.0.0.1", port, user="guest", password="guest")
            return pika.BlockingConnection(endpoint.parameters())

    def answering(self) -> list[str]:
        return [node for node in NODES if self.machine.run("-n", node, "ping").returncode == 0]


def await_line(process: "subprocess.Popen[str]", text: str) -> None:
    seen = []
    for line in process.stdout or []:
        if text in line:
            return
        seen.append(line)
    raise AssertionError(f"no {text!r} in {seen}")


@pytest.fixture
def local(sbin: Path, lab: Lab) -> Local:
    return Local(sbin, lab.add_node())


def test_it_mirrors_every_queue_and_keeps_it_between_runs(local: Local) -> None:
    ctl = local.machine.ctl
    with local.started() as process:
        await_line(process, "Ctrl-C")
        assert not local.machine.endpoint.is_open(), "it listens beyond loopback"
        with local.connect(5672) as connection:
            channel = connection.channel()
            channel.confirm_delivery()
            channel.queue_declare("orders", durable=True)
            channel.basic_publish("", "orders", b"kept", pika.BasicProperties(delivery_mode=2))
        becomes(lambda: ctl.table("-n", NODES[1], "list_queues", "in_sync_copies"), [["3"]])

        os.kill(ctl.json("-n", NODES[0], "status")["pid"], signal.SIGKILL)
        await_line(process, f"{NODES[0]} was killed")
        becomes(lambda: ctl.table("-n", NODES[1], "list_queues"), [["orders", "1"]])
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 0
        assert local.answering() == []

    with local.started("--nodes", "2") as process:
        await_line(process, "made with --port 5672 --nodes 3")
    (local.machine.home / "data/layout").unlink()  # As if the set-up had been interrupted.
    with local.started() as process:
        await_line(process, "Ctrl-C")
        with local.connect(5674) as connection:
            assert connection.channel().basic_get("orders")[2] == b"kept"
    eventually(lambda: not local.answering())  # Although their parent was killed.


def test_getting_started_works_as_written(local: Local, sbin: Path) -> None:
    machine = local.machine
    (machine.home / "build/release").mkdir(parents=True)
    (machine.home / "build/release/sbin").symlink_to(sbin)
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", GETTING_STARTED.read_text(), re.M | re.S)
    assert blocks[0] == ("sh", "scripts/run\n")
    script = "".join(
        code if language == "sh" else f"{sys.executable} <<'END'\n{code}END\n"
        for language, code in blocks[1:]
    )

    with local.started() as process:
        for port in (5672, 5673, 5674):
            await_line(process, f"amqp://guest:guest@127.0.0.1:{port}")
        await_line(process, "Ctrl-C")
        done = subprocess.run(
            [*machine.host.enter, "sh", "-ec", script],
            env=machine.env,
            cwd=machine.home,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0 and "one pizza" in done.stdout, done.stdout + done.stderr
        assert local.answering() == NODES[1:]

        os.killpg(process.pid, signal.SIGINT)  # As Ctrl-C does.
        assert process.wait(PATIENCE_SECONDS) == 0
        assert machine.host.run("ss", "--listening", "--tcp", "--no-header") == ""


def test_it_says_which_port_is_taken(local: Local) -> None:
    with local.machine.host.entered(), socket.create_server(("127.0.0.1", 5673)):
        with local.started() as process:
            await_line(process, "port 5673 is taken")
            assert process.wait(PATIENCE_SECONDS) == 1
