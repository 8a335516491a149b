"""Replicas of a 5 GB queue catch up under load, in flat memory."""

import re
import subprocess
import time
from pathlib import Path

import pytest

from harness import eventually

from .load import Load
from .queues import PERSISTENT, channel_on, declare, depth

MESSAGE_BYTES = 32 << 10
BACKLOG_BYTES = 5 * 10**9
MISSED_BYTES = 200 * 10**6
MEMORY_BYTES_MAX = 256 << 20
LOAD_MESSAGE_BYTES = 1024
LOAD = f"--queue orders --fill-only --size {LOAD_MESSAGE_BYTES} --confirm 100 --rate 1000"


def add_to_backlog(warren, node, total_bytes):
    options = f"--count {total_bytes // MESSAGE_BYTES} --size {MESSAGE_BYTES} --confirm 200"
    command = [warren, "perf", "--uri", node.endpoint.url, "--queue", "orders", "--fill-only"]
    subprocess.run([*command, "--persistent", "--quiet", *options.split()], check=True)


def mirror_on(cluster, *nodes):
    policy = {"ha-mode": "nodes", "ha-params": [node.name for node in nodes]}
    cluster.set_policy("mirror", "^orders$", policy)


def peak_memory_bytes(node):
    """Since its start, so the figure includes filling the queue."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{node.pid}/status").read_text())[1]) << 10


def watch_catch_up(cluster, replica, begin):
    """Returns the bytes that the replica had received at each of a publisher's confirms."""
    start, began_at, received = replica.host.bytes_received(), time.monotonic(), []
    with channel_on(cluster[0]) as channel:
        channel.confirm_delivery()

        def is_in_sync():
            channel.basic_publish("", "orders", b"probe", PERSISTENT)
            in_sync = replica in cluster.placement("orders").mirrors
            received.append(replica.host.bytes_received() - start)
            return in_sync

        begin()
        eventually(is_in_sync, 600)
    peaks = [peak_memory_bytes(node) for node in (cluster[0], replica)]
    print(
        f"\n{replica} received {received[-1] / 1e6:,.0f} MB in {time.monotonic() - began_at:.1f} s;"
        f" peak memory was {peaks[0] >> 20} MiB on the primary and {peaks[1] >> 20} MiB there"
    )
    assert max(peaks) < MEMORY_BYTES_MAX
    return received


@pytest.mark.large
def test_a_returning_replica_gets_what_it_missed_and_a_new_one_everything(cluster, warren):
    primary, returning, new = cluster
    mirror_on(cluster, primary, returning)
    declare(primary, "orders")
    eventually(lambda: cluster.placement("orders").mirrors == {returning})
    add_to_backlog(warren, primary, BACKLOG_BYTES)
    returning.kill()
    add_to_backlog(warren, primary, MISSED_BYTES)

    before = depth(cluster, "orders")
    with Load(warren, primary, LOAD) as load:
        received = watch_catch_up(cluster, returning, returning.launch)
        load_bytes = (depth(cluster, "orders") - before) * LOAD_MESSAGE_BYTES
        # Headers of all kinds add a little to a large message, and as much again to a small one.
        assert MISSED_BYTES * 0.99 < received[-1] < MISSED_BYTES * 1.1 + 2 * load_bytes

        received = watch_catch_up(cluster, new, lambda: mirror_on(cluster, *cluster))
        assert received[-1] > BACKLOG_BYTES
        fifths = {5 * count // received[-1] for count in received}
        assert fifths >= {1, 2, 3}, "confirms stopped while the backlog was being copied"
        report = load.finish()
    assert report["total"]["confirmed"] == report["total"]["published"]
    print(f"Longest gap in confirms: {report['confirm_gap_max_us'] / 1e6:.2f} s")

    # The copy is real if it can serve the whole queue when the primary has gone.
    mirror_on(cluster, new)
    eventually(lambda: cluster.placement("orders").primary is new)
    count = depth(cluster, "orders")
    assert count > before + report["total"]["confirmed"]
    primary.kill()
    drain = [warren, "perf", "--uri", new.endpoint.url, "--queue", "orders", "--drain-only"]
    subprocess.run([*drain, "--quiet"], check=True)
    eventually(lambda: depth(cluster, "orders") == 0)
