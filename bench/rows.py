"""The workloads, each as options for `warren perf`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    nodes: int
    options: str
    target: float  # How many times better than the best RabbitMQ Warren aims to be.
    by_latency: bool = False  # Judged by its p99, not its rate.
    consumer_node: int = 0

    @property
    def group(self) -> str:
        return self.name.partition("-")[0]


SAFE = "--persistent --confirm 1000"
WAITING = (
    "--size 512 --persistent --confirm 1 --ack-every 1 --publishers 16 --queues 4 --consumers 4"
)


def pairs(count: int) -> str:
    """Queues with a publisher and a consumer each."""
    clients = f"--queues {count} --publishers {count} --consumers {count}"
    return f"--size 256 --persistent --confirm 50 --ack-every 1 {clients}"


def feature(name: str, title: str, options: str) -> Row:
    """Safe messages on one node. The limit keeps both brokers' queues short."""
    promise = "" if "--tx" in options else "--confirm 1000"
    common = f"--size 256 --persistent {promise} --correlation-ids --in-flight 10000"
    return Row(f"feature-{name}", title, 1, " ".join([*common.split(), options]), 3)


ROWS = [
    Row("3-16b", "One queue, 16 B", 3, f"--size 16 {SAFE}", 30),
    Row("3-1k", "One queue, 1 KiB", 3, f"--size 1KiB {SAFE}", 15),
    Row(
        "3-remote", "1 KiB, consumer on another node", 3, f"--size 1KiB {SAFE}", 10, consumer_node=1
    ),
    Row("3-waiting", "16 publishers that wait for every confirm", 3, WAITING, 5),
    Row("3-queues", "50 queues, every message acked", 3, pairs(50), 25),
    Row("3-64k", "One queue, 64 KiB", 3, "--size 64KiB --persistent --confirm 32", 3),
    Row(
        "3-latency",
        "p99 at 2,000/s, 1 KiB",
        3,
        f"--size 1KiB {SAFE} --rate 2000",
        5,
        by_latency=True,
    ),
    Row("1-16b", "16 B, transient, no acks", 1, "--size 16 --no-ack", 32),
    Row("1-1k", "1 KiB, transient, acked", 1, "--size 1KiB", 22),
    Row("1-safe", "1 KiB, safe", 1, f"--size 1KiB {SAFE}", 10),
    Row("1-waiting", "16 publishers that wait for every confirm", 1, WAITING, 3.3),
    Row("1-queues", "100 queues, safe, every message acked", 1, pairs(100), 21),
    Row(
        "1-fanout",
        "Fan-out to 10 queues, 256 B",
        1,
        "--size 256 --no-ack --fanout --queues 10 --consumers 10 --in-flight 10000",
        26,
    ),
    Row("1-topic", "1,000 wildcard bindings, 256 B", 1, "--size 256 --no-ack --topic 1000", 30),
    Row("1-1m", "1 MiB, transient", 1, "--size 1MiB --no-ack", 1.3),
    Row(
        "1-latency",
        "p99 at 10,000/s, 256 B",
        1,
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
    feature("headers", "1,000 header bindings", "--headers 1000"),
    feature("tx", "Transactions of 100, 4 publishers", "--tx 100 --publishers 4"),
    feature("get", "basic.get, 100 requests on their way", "--get 100"),
    feature("pollers", "basic.get, 16 consumers that wait", "--get 1 --consumers 16"),
    feature("rpc", "RPC with a reply queue", "--rpc queue"),
    feature("reply-to", "RPC with direct reply-to", "--rpc direct"),
]
