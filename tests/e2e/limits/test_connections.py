"""Many connections, and more than there are descriptors for."""

import contextlib
import os
import resource

import pytest

from harness import eventually

from .cap import KIB, MIB, capped, hang_up, memory_bytes, open_channel


@pytest.mark.parametrize("count", [500, pytest.param(10_000, marks=pytest.mark.large)])
def test_idle_connections_cost_little(lab, count):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with capped(lab.add_node()) as node:
        node.add_administrator()
        before_bytes = memory_bytes(node, "RssAnon")
        channels = [open_channel(node).confirming() for _ in range(count)]
        channels[0].declare("q")
        for channel in channels:
            channel.publish("q", "m")
        each_bytes = (memory_bytes(node, "RssAnon") - before_bytes) // count
        print(f" [{each_bytes} bytes each]", end="")
        assert each_bytes < 16 * KIB
        assert channels[-1].depth("q") == count
        hang_up(channels)


def test_clients_cannot_take_the_descriptors_that_the_node_needs(lab):
    node = lab.add_node("warren.message_memory = 4MiB")
    node.launcher = ["prlimit", "--nofile=128:256"]
    node.start()
    node.add_administrator()
    assert resource.prlimit(node.pid, resource.RLIMIT_NOFILE) == (256, 256)

    channels = []
    for _ in range(300):
        with contextlib.suppress(ConnectionError):
            channels.append(open_channel(node))
    assert 50 < len(channels) < 160
    assert len(os.listdir(f"/proc/{node.pid}/fd")) < 256
    assert node.log().count("refusing connections on port 5672") == 1

    # More than the store keeps in memory, so that it has to open files.
    channel = channels[0].confirming()
    channel.declare("q", durable=True)
    for _ in range(16):
        channel.publish("q", bytes(MIB))
    assert [len(channel.get("q").body) for _ in range(16)] == [MIB] * 16
    assert node.ctl.table("list_queues", "name") == [["q"]]

    def connects():
        with contextlib.suppress(ConnectionError):
            return open_channel(node)

    hang_up(channels)
    eventually(connects)
