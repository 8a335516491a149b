"""`warren local`, on a host of its own so that its usual ports are free."""

import contextlib
import os
import re
import signal
import subprocess

import pika

from harness import PATIENCE_SECONDS, Endpoint, eventually
from harness.control import run_command

from .queues import declare, drain, fill


class LocalNode:
    def __init__(self, url):
        self.endpoint = Endpoint.parse(url)

    def connect(self):
        return pika.BlockingConnection(self.endpoint.parameters())


@contextlib.contextmanager
def local_cluster(warren, machine):
    """Yields the nodes that it prints, and ends as Ctrl-C in a terminal does."""
    console = machine.home / "local.log"
    with open(console, "w") as output:
        process = subprocess.Popen(
            [*machine.host.enter, warren, "local"],
            env=machine.env,
            cwd=machine.home,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        eventually(lambda: "Ctrl-C" in console.read_text() or process.poll() is not None)
        urls = re.findall(r"amqp://\S+", console.read_text())
        assert len(urls) == 3, console.read_text()
        with machine.host.entered():
            yield [LocalNode(url) for url in urls]
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 0, console.read_text()
        assert machine.host.run("ss", "--listening", "--tcp", "--no-header") == ""
    finally:
        process.kill()
        process.wait()


def test_it_says_how_to_connect_mirrors_and_keeps_its_data(warren, lab):
    machine = lab.add_node()
    with local_cluster(warren, machine) as nodes:
        declare(nodes[0], "orders")
        fill(nodes[1], "orders", [b"kept"])
        listing = "ctl -n warren5672@localhost list_queues --silent name in_sync_copies"
        listed = run_command([warren, *listing.split()], machine.env)
        assert listed.stdout.split() == ["orders", "3"], listed.stderr

    with local_cluster(warren, machine) as nodes:
        assert drain(nodes[2], "orders") == [b"kept"]


def test_it_names_a_port_that_is_taken(warren, node):
    refused = run_command(
        [*node.host.enter, warren, "local", "--data", str(node.home / "local")], node.env
    )
    assert refused.returncode == 1
    assert "port 5672 is taken" in refused.stderr
