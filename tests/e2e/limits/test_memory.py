"""A node with 256 MiB outlasts clients that offer it far more, and loses nothing."""

import contextlib
import random
import time

import pytest
from pika.spec import Basic, Channel, Tx

from conformance.amqp import refused
from harness import Cluster, becomes, eventually

from .cap import (
    CAP_BYTES,
    KIB,
    MIB,
    bytes_read,
    capped,
    hang_up,
    memory_bytes,
    open_channel,
    push,
    start_perf,
    totals_of,
    wire_bytes,
)

large = pytest.mark.large


@pytest.fixture
def small(lab):
    with capped(lab.add_node()) as node:
        node.add_administrator()
        yield node


@pytest.fixture
def perf(sbin, small):
    return lambda options: totals_of(start_perf(sbin, small, options))


def fill(perf, count, size, options=""):
    load = f"--queue q --fill-only --count {count} --size {size} --confirm 5000 {options}"
    assert perf(load)["confirmed"] == count


def drain(perf, count, options=""):
    assert perf(f"--queue q --drain-only {options}")["delivered"] == count


def test_the_watermark_and_the_largest_message_follow_the_cap(small):
    assert small.ctl.json("status")["vm_memory_high_watermark_limit"] == int(0.4 * CAP_BYTES)
    with refused(406, f"larger than configured max size {16 * MIB}"):
        open_channel(small).confirming().publish("q", bytes(16 * MIB + 1))


@pytest.mark.parametrize(
    "caps, size, queues, options",
    [
        (1.2, 4 * KIB, 1, ""),
        pytest.param(10, 256, 1, "", marks=large),
        pytest.param(10, 256, 1, "--persistent", marks=large),
        pytest.param(10, 16 * MIB, 1, "", marks=large),
        pytest.param(10, 16 * MIB, 1, "--persistent", marks=large),
        pytest.param(10, 4 * KIB, 2000, "", marks=large),
        pytest.param(10, 4 * KIB, 2000, "--persistent", marks=large),
    ],
)
def test_a_backlog_larger_than_the_memory(small, perf, caps, size, queues, options):
    count = int(caps * CAP_BYTES) // size
    fill(perf, count, size, f"--queues {queues} {options}")
    read_before = bytes_read(small)
    drain(perf, count, f"--queues {queues}")
    times_read = (bytes_read(small) - read_before) / (count * size)
    print(f" [read {times_read:.2f} times]", end="")
    assert times_read < 2.5


@large
@pytest.mark.parametrize("publishers, size", [(1000, KIB), (500, 128 * KIB), (60, 16 * MIB)])
def test_many_fast_publishers(perf, publishers, size):
    count = 4 * CAP_BYTES // size
    fill(perf, count, size, f"--publishers {publishers} --persistent")
    drain(perf, count, "--consumers 50")


@pytest.mark.parametrize(
    "consumers, size, no_ack",
    [
        pytest.param(1, KIB, False, marks=large),
        pytest.param(1, KIB, True, marks=large),
        pytest.param(500, KIB, False, marks=large),
        pytest.param(500, KIB, True, marks=large),
        (40, 8 * MIB, False),
    ],
)
def test_consumers_that_never_read(small, perf, consumers, size, no_ack):
    count = (4 if size == KIB else 2) * CAP_BYTES // size
    fill(perf, count, size)
    deaf = [open_channel(small) for _ in range(consumers)]
    for channel in deaf:
        channel.send(Basic.Consume(queue="q", no_ack=no_ack))
    other = open_channel(small).confirming()
    eventually(lambda: other.consumer_count("q") == consumers and is_steady(other, "q"))

    other.declare("other")
    other.publish("other", "still served")
    assert other.get("other").text == "still served"
    hang_up(deaf)
    if not no_ack:
        becomes(lambda: other.depth("q"), count)


def is_steady(channel, queue):
    before = channel.depth(queue)
    time.sleep(0.3)
    return channel.depth(queue) == before


@large
def test_large_gets_that_are_never_read(small, perf):
    fill(perf, 40, 16 * MIB)
    deaf = [open_channel(small) for _ in range(40)]
    for channel in deaf:
        channel.send(Basic.Get(queue="q"))
    other = open_channel(small)
    eventually(lambda: other.depth("q") < 40 and is_steady(other, "q"))
    hang_up(deaf)
    becomes(lambda: other.depth("q"), 40)


@pytest.mark.parametrize("kind", ["classic", "quorum"])
@pytest.mark.parametrize("consumers", [1, pytest.param(50, marks=large)])
def test_a_million_unacked_messages_return_at_once(small, perf, kind, consumers):
    count = 1_000_000
    fill(perf, count, 16, f"--queue-type {kind}")
    holder, watcher = open_channel(small), open_channel(small)
    for _ in range(consumers):
        holder.send(Basic.Consume(queue="q"))
    stream = holder.connection.wire.socket
    stream.settimeout(0.1)
    while watcher.depth("q") > 0:
        with contextlib.suppress(TimeoutError):
            while stream.recv(MIB):
                pass
    hang_up([holder])
    becomes(lambda: watcher.depth("q"), count)
    drain(perf, count, f"--queue-type {kind}")


def test_a_huge_transaction_is_refused(small):
    channel = open_channel(small)
    channel.declare("q")
    channel.call(Tx.Select())
    with refused(406, "commit more often"):
        for _ in range(300):
            channel.send_messages("q", bytes(MIB))
        channel.call(Tx.Commit())
    assert open_channel(small).depth("q") == 0


def test_large_messages_half_sent_on_many_connections(small):
    senders = [open_channel(small) for _ in range(40)]
    push(senders, wire_bytes(senders[0].frames("q", bytes(16 * MIB))[:-1]))
    other = open_channel(small).confirming()
    other.declare("q")
    other.publish("q", "a small one passes")
    hang_up(senders)
    other.publish("q", bytes(16 * MIB))
    assert other.depth("q") == 2


def test_large_messages_half_sent_on_many_channels(small):
    first = open_channel(small)
    channels = [first, *(first.connection.channel() for _ in range(39))]
    for channel in channels:
        first.connection.wire.send(*channel.frames("q", bytes(8 * MIB))[:-1])
    assert channels[-1].expect(Channel.Close).reply_code == 311


@pytest.mark.parametrize("publishers, size", [(40, KIB), pytest.param(40, 16 * MIB, marks=large)])
def test_publishers_that_never_read_their_returns_and_confirms(small, publishers, size):
    deaf = [open_channel(small).confirming() for _ in range(publishers)]
    messages = wire_bytes(deaf[0].frames("nowhere", bytes(size), mandatory=True))
    messages *= max(MIB // size, 1)
    assert max(push(deaf, messages, repeats=100)) < 100 * len(messages)
    open_channel(small).confirming().publish("nowhere", "still served")


@pytest.mark.parametrize("rounds", [pytest.param(100, marks=large), 5])
def test_more_random_delays_than_their_index_holds_lose_nothing(small, perf, rounds):
    channel = open_channel(small)
    channel.declare_exchange("later", "x-delayed-message", {"x-delayed-type": "fanout"})
    channel.declare("q", durable=True)
    channel.bind("q", "later")
    delays = random.Random(1).choices(range(100 * rounds, 200 * rounds), k=10_000)
    publishes = b"".join(
        wire_bytes(channel.frames("", "m", exchange="later", headers={"x-delay": delay}))
        for delay in delays
    )
    for _ in range(rounds):
        channel.connection.wire.send(publishes)
    eventually(lambda: channel.depth("q") >= rounds * len(delays), 30 + 2 * rounds)
    drain(perf, rounds * len(delays))


@large
@pytest.mark.parametrize("queues", [1, 500])
def test_a_peer_that_keeps_pausing(lab, sbin, queues):
    with contextlib.ExitStack() as stack:
        cluster = Cluster([stack.enter_context(capped(lab.add_node())) for _ in range(3)])
        first, _, slow = cluster
        for node in cluster.others(first):
            node.join(first)
        first.add_administrator()
        cluster.set_policy("mirror", ".*", {"ha-mode": "all"})
        count = 3 * CAP_BYTES // (4 * KIB)
        load = f"--queue q --queues {queues} --size 4KiB --publishers 20 --confirm 5000"
        filling = start_perf(sbin, first, f"{load} --fill-only --count {count} --persistent")
        for seconds in (0.5, 0.5, 6, 0.5, 0.5, 0.5):
            time.sleep(0.5)
            slow.pause()
            time.sleep(seconds)
            slow.resume()
        assert totals_of(filling)["confirmed"] == count
        cluster.await_in_sync("q" if queues == 1 else f"q-{queues}")
        draining = start_perf(sbin, slow, f"--queue q --queues {queues} --drain-only")
        assert totals_of(draining)["delivered"] == count


def test_the_memory_alarm_clears_once_memory_is_freed(small):
    holder = open_channel(small)
    idle_bytes = memory_bytes(small, "RssAnon")
    small.ctl("set_vm_memory_high_watermark", "absolute", str(idle_bytes + 16 * MIB))
    for number in range(100):
        holder.declare(f"bulky-{number}", {"ballast": "x" * 100_000}, exclusive=True)
    eventually(lambda: "memory alarm:" in small.log())
    holder.connection.close()
    eventually(lambda: small.run("check_local_alarms").returncode == 0)
