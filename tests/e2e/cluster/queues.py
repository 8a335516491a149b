"""Small steps that the tests share. Each uses a connection of its own."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pika

from harness import PATIENCE_SECONDS, Node

PERSISTENT = pika.BasicProperties(delivery_mode=2)


@contextlib.contextmanager
def channel_on(node: Node) -> Iterator[Any]:
    with node.connect() as connection:
        yield connection.channel()


def declare(node, queue, arguments=None):
    with channel_on(node) as channel:
        channel.queue_declare(queue, durable=True, arguments=arguments)


def fill(node, queue, bodies):
    """Returns once all the messages are safe: a commit promises what confirms do, in one wait."""
    with channel_on(node) as channel:
        channel.tx_select()
        for start in range(0, len(bodies), 500):
            for body in bodies[start : start + 500]:
                channel.basic_publish("", queue, body, PERSISTENT)
            channel.tx_commit()


def take(channel, queue, count):
    """Starts a consumer, and returns (method, body) for its first deliveries, unacknowledged."""
    taken = []
    for method, _, body in channel.consume(queue, inactivity_timeout=PATIENCE_SECONDS):
        assert method, f"only {len(taken)} of {count} messages came"
        taken.append((method, body))
        if len(taken) == count:
            return taken
    raise AssertionError("the consumer was cancelled")


def drain(node, queue):
    """Removes and returns all that the queue holds."""
    with channel_on(node) as channel:
        count = channel.queue_declare(queue, passive=True).method.message_count
        taken = take(channel, queue, count) if count else []
        channel.basic_ack(0, multiple=True)
        return [body for _, body in taken]


def depth(cluster, queue):
    """Ready and unacknowledged messages together."""
    depths = dict(cluster.ctl.table("list_queues", "name", "messages"))
    assert depths.get(queue), f"{queue} is down"
    return int(depths[queue])


def numbered(count, size=0, start=0):
    return [str(number).encode().ljust(size, b".") for number in range(start, start + count)]
