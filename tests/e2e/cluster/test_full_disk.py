"""A real file system with no space left."""

import json
import subprocess

import pytest

from harness import PATIENCE_SECONDS, Cluster, becomes, eventually

from .disks import MIB, SmallDisk, bytes_used
from .queues import channel_on, declare, depth, drain, fill, numbered, take

# The watermark is off, so that only the store itself can raise the alarm.
NO_WATERMARK = "disk_free_limit.absolute = 0\n"
OUT_OF_SPACE = "disk alarm: the store is out of space"


def add_node(lab):
    node = lab.add_node(NO_WATERMARK)
    node.env["WARREN_SHARDS"] = "2"
    return node


def start_perf(warren, node, options):
    command = [warren, "perf", "--uri", node.endpoint.url, "--json", "--quiet", "--patience", "600"]
    return subprocess.Popen([*command, *options.split()], stdout=subprocess.PIPE)


def finish_perf(process):
    output, _ = process.communicate()
    assert process.returncode == 0, output
    return json.loads(output)["total"]


def test_a_node_boots_on_a_full_disk_and_its_clients_free_the_space(lab):
    node = add_node(lab)
    contents = {"kept": numbered(10), "read": numbered(60, size=100_000)}
    with SmallDisk(node, 120 * MIB) as disk:
        node.start()
        node.add_administrator()
        for queue in ("read", "purged", "deleted", "kept"):
            declare(node, queue)
        for queue in ("read", "purged", "deleted"):
            fill(node, queue, contents["read"])
        node.restart()
        fill(node, "kept", contents["kept"])
        node.kill()
        disk.fill()
        node.start()

        def frees_space(step):
            disk.fill()
            with channel_on(node) as channel:
                step(channel)
            eventually(lambda: disk.free_bytes() > 5_000_000)

        frees_space(lambda channel: channel.queue_purge("purged"))
        frees_space(lambda channel: channel.queue_delete("deleted"))
        disk.fill()
        node.restart()
        assert drain(node, "read") == contents["read"]
        eventually(lambda: disk.free_bytes() > 5_000_000)
        assert drain(node, "kept") == contents["kept"]


@pytest.mark.parametrize("disk_mib", [80, pytest.param(1024, marks=pytest.mark.large)])
def test_a_publisher_that_fills_the_disk_waits_for_a_consumer(warren, lab, disk_mib):
    node = add_node(lab)
    count = disk_mib * 32  # Twice what fits.
    with SmallDisk(node, disk_mib * MIB) as disk:
        node.start()
        node.add_administrator()
        load = f"--queue orders --size 64KiB --count {count}"
        publisher = start_perf(warren, node, f"{load} --fill-only --persistent --confirm 50")
        eventually(lambda: OUT_OF_SPACE in node.log())
        print(f"the alarm came with {bytes_used(node) // MIB} of {disk_mib} MiB in use")
        disk.fill()

        with channel_on(node) as channel:
            channel.basic_qos(prefetch_count=100)
            for method, _, _ in channel.consume("orders", inactivity_timeout=PATIENCE_SECONDS):
                assert method, "the queue has stalled"
                channel.basic_ack(method.delivery_tag)
                if method.delivery_tag == count:
                    break
        assert finish_perf(publisher)["confirmed"] == count
        becomes(lambda: node.ctl.table("list_queues", "messages"), [["0"]])


@pytest.mark.parametrize("disk_mib", [70, pytest.param(512, marks=pytest.mark.large)])
def test_a_mirror_whose_disk_fills_has_everything_once_space_returns(warren, lab, disk_mib):
    cluster = Cluster([add_node(lab) for _ in range(3)])
    first, second, small = cluster
    count = disk_mib * 20
    with SmallDisk(small, disk_mib * MIB) as disk:
        cluster.start()
        for node in (second, small):
            node.join(first)
        first.add_administrator()
        cluster.set_policy("mirror", "^orders$", {"ha-mode": "all"})
        declare(first, "orders")
        load = f"--queue orders --size 64KiB --count {count}"
        publisher = start_perf(warren, first, f"{load} --fill-only --persistent --confirm 50")
        eventually(lambda: OUT_OF_SPACE in small.log())
        disk.fill()
        with channel_on(small) as channel:
            channel.basic_qos(prefetch_count=10)
            channel.basic_ack(take(channel, "orders", 10)[-1][0].delivery_tag, multiple=True)

        disk.grow(4 * disk_mib * MIB)
        assert finish_perf(publisher)["confirmed"] == count
        cluster.await_in_sync("orders")
        first.stop()
        second.stop()
        assert depth(cluster, "orders") == count - 10
        drainer = start_perf(warren, small, "--queue orders --drain-only")
        assert finish_perf(drainer)["delivered"] == count - 10


@pytest.mark.large
def test_one_unacked_message_does_not_hold_the_disk_while_20_gb_flow(warren, lab):
    node = add_node(lab)
    node.start()
    node.add_administrator()
    declare(node, "orders")
    fill(node, "orders", [b"held"])
    count = 20 * 10**9 // (64 << 10) + 1
    with node.connect(heartbeat=0) as connection:
        assert connection.channel().basic_get("orders")[2] == b"held"
        load = "--queue orders --size 64KiB --persistent --confirm 100 --in-flight 500"
        flow = start_perf(warren, node, f"{load} --count {count}")
        most_bytes = 0
        while flow.poll() is None:
            most_bytes = max(most_bytes, bytes_used(node))
            connection.sleep(0.1)
        assert finish_perf(flow)["delivered"] == count
    print(f"the data folder took at most {most_bytes // MIB} MiB")
    assert most_bytes < 400 * MIB
    node.restart()
    assert drain(node, "orders") == [b"held"]
