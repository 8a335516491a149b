"""What only quorum queues have, or refuse."""

import pytest
from pika.spec import Queue

from harness import becomes

from .amqp import refused

on_quorum = pytest.mark.parametrize("queue_kind", ["quorum", "quorum-failover"], indirect=True)


@pytest.mark.parametrize(
    "flags, named",
    [
        ({}, "non-durable"),
        ({"durable": True, "exclusive": True}, "exclusive-owner"),
        ({"durable": True, "auto_delete": True}, "auto-delete"),
    ],
)
def test_a_quorum_queue_is_durable_and_shared(client, channel, flags, named):
    with refused(406, f"invalid property '{named}'", Queue.Declare):
        channel.declare(client.name(), {"x-queue-type": "quorum"}, **flags)


@on_quorum
def test_returns_are_counted(client, channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, "tried")
    channel.requeue(channel.get(queue))
    becomes(lambda: channel.depth(queue), 1)
    queue_kind.midway()
    worker = client.channel()
    assert worker.get(queue).headers["x-delivery-count"] == 1
    worker.close()
    assert channel.await_message(queue).headers["x-delivery-count"] == 2


@on_quorum
def test_a_message_is_dead_lettered_past_the_delivery_limit(channel, queue_kind):
    queue, dead = queue_kind.declare_with_dead_letters(delivery_limit=2)
    channel.publish(queue, "poison")
    channel.requeue(channel.get(queue))
    becomes(lambda: channel.depth(queue), 1)
    queue_kind.midway()
    for _ in range(2):
        channel.requeue(channel.await_message(queue))
    assert channel.await_message(dead).headers["x-death"][0]["reason"] == "delivery_limit"
    assert channel.get(queue) is None


@on_quorum
def test_the_delivery_limit_can_come_from_a_policy(channel, queue_kind):
    queue, dead = queue_kind.declare_with_dead_letters()
    queue_kind.set_policy(queue, {"delivery-limit": 1})
    channel.publish(queue, "poison")
    queue_kind.midway()
    for _ in range(2):
        channel.requeue(channel.await_message(queue))
    assert channel.await_message(dead).text == "poison"


@on_quorum
def test_at_least_once_dead_lettering_can_be_asked_for(channel, queue_kind):
    queue, dead = queue_kind.declare_with_dead_letters(
        dead_letter_strategy="at-least-once", overflow="reject-publish"
    )
    channel.publish(queue, "safe")
    queue_kind.midway()
    channel.reject(channel.get(queue))
    assert channel.await_message(dead).text == "safe"
