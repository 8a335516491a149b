"""The workloads of messages, most of them as options for `warren perf`."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from bench.cluster import Setup

ONE_NODE, THREE_NODES = Setup(), Setup(nodes=3)
CPU_SHARE_MAX = 1 / 3


class Way(Enum):
    """How a row's messages travel."""

    DIRECT = auto()
    TO_ANOTHER_NODE = auto()
    THROUGH_HAPROXY = auto()
    FROM_A_COLD_DISK = auto()
    BY_A_LIBRARY = auto()  # The options name it.


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    options: str
    target: float  # How many times better than the best RabbitMQ Warren aims to be.
    setup: Setup = ONE_NODE
    way: Way = Way.DIRECT
    beside: str = ""  # Options for a second `warren perf`, which runs meanwhile.
    by_latency: bool = False  # Judged by its p99, not its rate.
    cpu_share_max: float | None = None  # Of the thriftiest RabbitMQ's CPU time a message.

    @property
    def group(self) -> str:
        return self.name.partition("-")[0]

    @property
    def tool(self) -> str | None:
        return {Way.BY_A_LIBRARY: self.options, Way.THROUGH_HAPROXY: "haproxy"}.get(self.way)


SAFE = "--persistent --confirm 1000"
WAITING = (
    "--size 512 --persistent --confirm 1 --ack-every 1 --publishers 16 --queues 4 --consumers 4"
)


def pairs(count: int) -> str:
    """Queues with a publisher and a consumer each."""
    return f"--queues {count} --publishers {count} --consumers {count}"


def acked_pairs(count: int) -> str:
    return f"--size 256 --persistent --confirm 50 --ack-every 1 {pairs(count)}"


def replicated(name: str, title: str, options: str, target: float, **more: Any) -> Row:
    return Row(f"3-{name}", title, options, target, THREE_NODES, **more)


def feature(name: str, title: str, options: str) -> Row:
    """Safe messages on one node. The limit keeps both brokers' queues short."""
    promise = "" if "--tx" in options else "--confirm 1000"
    limit = "" if "--in-flight" in options else "--in-flight 10000"
    common = f"--size 256 --persistent {promise} --correlation-ids {limit}"
    return Row(f"feature-{name}", title, " ".join([*common.split(), options]), 3)


def shape(name: str, title: str, options: str, **more: Any) -> Row:
    return Row(f"shape-{name}", title, options, 1, cpu_share_max=CPU_SHARE_MAX, **more)


def small(name: str, title: str, options: str = "", **more: Any) -> Row:
    return shape(name, title, f"--size 256 {SAFE} --in-flight 10000 {options}", **more)


def large(size: str, window: int) -> Row:
    """Copying bytes is the limit, so there is no target for CPU time."""
    options = f"--size {size.replace(' ', '')} --persistent --confirm {window}"
    name = size.replace(" ", "").removesuffix("iB").lower()
    return Row(f"shape-{name}", size, f"{options} --in-flight {2 * window} --ack-every 1", 1)


def library(name: str, title: str) -> Row:
    return shape(name, title, name, way=Way.BY_A_LIBRARY)


def scaling(name: str, title: str, options: str) -> list[Row]:
    return [Row(f"shards-{name}-{n}", title, options, 1, Setup(shards=n)) for n in (1, 2)]


ROWS = [
    replicated("16b", "One queue, 16 B", f"--size 16 {SAFE}", 30),
    replicated("1k", "One queue, 1 KiB", f"--size 1KiB {SAFE}", 15),
    replicated(
        "remote",
        "1 KiB, consumer on another node",
        f"--size 1KiB {SAFE}",
        10,
        way=Way.TO_ANOTHER_NODE,
    ),
    replicated("waiting", "16 publishers that wait for every confirm", WAITING, 5),
    replicated("queues", "50 queues, every message acked", acked_pairs(50), 25),
    replicated("64k", "One queue, 64 KiB", "--size 64KiB --persistent --confirm 32", 3),
    replicated(
        "latency", "p99 at 2,000/s, 1 KiB", f"--size 1KiB {SAFE} --rate 2000", 5, by_latency=True
    ),
    Row("1-16b", "16 B, transient, no acks", "--size 16 --no-ack", 32),
    Row("1-1k", "1 KiB, transient, acked", "--size 1KiB", 22),
    Row("1-safe", "1 KiB, safe", f"--size 1KiB {SAFE}", 10),
    Row("1-waiting", "16 publishers that wait for every confirm", WAITING, 3.3),
    Row("1-queues", "100 queues, safe, every message acked", acked_pairs(100), 21),
    Row(
        "1-fanout",
        "Fan-out to 10 queues, 256 B",
        "--size 256 --no-ack --fanout --queues 10 --consumers 10 --in-flight 10000",
        26,
    ),
    Row("1-topic", "1,000 wildcard bindings, 256 B", "--size 256 --no-ack --topic 1000", 30),
    Row("1-1m", "1 MiB, transient", "--size 1MiB --no-ack", 1.3),
    Row(
        "1-latency",
        "p99 at 10,000/s, 256 B",
        "--size 256 --no-ack --rate 10000",
        1,
        by_latency=True,
    ),
    feature("none", "No feature, for comparison", ""),
    feature("ttl", "Queue TTL", "--queue-arg x-message-ttl=600000"),
    feature("expiration", "A different TTL on each message", "--expiration 600000"),
    feature("priorities", "Ten priorities, at random", "--priorities 9"),
    feature("reject", "Dead-lettering by reject", "--dead-letter --reject"),
    feature("expiry", "Dead-lettering by expiry", "--dead-letter --queue-arg x-message-ttl=1"),
    feature("retry", "Dead-lettering by each message's TTL", "--dead-letter --expiration 2"),
    feature("limit", "A length limit, not reached", "--queue-arg x-max-length=20000"),
    feature(
        "overflow",
        "Dead-lettering from a full queue",
        "--dead-letter --queue-arg x-max-length=100 --queue-arg x-message-ttl=500",
    ),
    feature("headers", "1,000 header bindings", "--headers 1000 --in-flight 2000"),
    feature("tx", "Transactions of 100, 4 publishers", "--tx 100 --publishers 4"),
    feature("get", "basic.get, 100 requests on their way", "--get 100 --in-flight 2000"),
    feature("pollers", "basic.get, 16 consumers that wait", "--get 1 --consumers 16"),
    feature("rpc", "RPC with a reply queue", "--rpc queue"),
    feature("reply-to", "RPC with direct reply-to", "--rpc direct"),
    shape("0b", "0 B", f"--size 0 {SAFE} --in-flight 10000"),
    shape("8k", "8 KiB", "--size 8KiB --persistent --confirm 250 --in-flight 1000"),
    large("256 KiB", 32),
    large("16 MiB", 2),
    small("properties", "Nine properties and 20 headers", "--extra-headers 20 --correlation-ids"),
    shape("prefetch", "Prefetch 1", f"--size 256 {SAFE} --prefetch 1 --in-flight 1000"),
    small("acks", "An ack for each message", "--ack-every 1"),
    small("frames", "A write for each frame", "--split-writes --ack-every 1"),
    small(
        "idle",
        "Beside 1,000 mostly idle connections",
        beside="--queues 10 --publishers 500 --consumers 500 --rate 100",
    ),
    small("consumers", "200 consumers on one queue, prefetch 10", "--consumers 200 --prefetch 10"),
    small("keys", "Topic keys that never repeat", "--topic 1000 --unique-keys"),
    small(
        "slow", "8 slow consumers and 2 fast", "--consumers 10 --slow-consumers 8 --prefetch 100"
    ),
    shape(
        "cold",
        "Draining 1 KiB from a cold disk while publishing",
        f"--size 1KiB {SAFE}",
        way=Way.FROM_A_COLD_DISK,
        beside=f"--size 1KiB {SAFE} --rate 2000",
    ),
    small("haproxy", "Through HAProxy", way=Way.THROUGH_HAPROXY),
    small("tls", "TLS", setup=Setup(has_tls=True)),
    library("pika", "pika, waiting for every confirm"),
    library("amqplib", "amqplib"),
    library("go", "amqp091-go"),
    library("c", "rabbitmq-c"),
    *scaling("safe", "8 queues, 256 B, safe", f"--size 256 {SAFE} {pairs(8)}"),
    *scaling(
        "routed",
        "8 queues behind 1,000 wildcard bindings, keys that never repeat",
        f"--size 16 --no-ack --topic 1000 --unique-keys {pairs(8)}",
    ),
]
