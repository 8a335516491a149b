"""Message priorities."""

import pytest

from harness import becomes

from .amqp import texts

pytestmark = pytest.mark.warren_only("RabbitMQ's quorum queues have no priorities", kind="quorum")


def test_higher_priorities_go_first_up_to_the_queues_maximum(channel, queue_kind):
    queue = queue_kind.declare(max_priority=5)
    for body, priority in (("none", None), ("three", 3), ("five", 5), ("zero", 0)):
        channel.publish(queue, body, priority=priority)
    queue_kind.midway()
    channel.publish(queue, "capped", priority=200)
    channel.publish(queue, "three again", priority=3)
    channel.consume(queue)
    messages = channel.take(6)
    assert texts(messages) == ["five", "capped", "three", "three again", "none", "zero"]
    assert messages[1].properties.priority == 200


def test_a_requeued_message_keeps_its_priority(channel, queue_kind):
    queue = queue_kind.declare(max_priority=9)
    channel.publish(queue, "middle", priority=5)
    held = channel.get(queue)
    channel.publish(queue, "low", priority=1)
    channel.publish(queue, "high", priority=9)
    queue_kind.midway_while_holding()
    channel.requeue(held)
    becomes(lambda: channel.depth(queue), 3)
    assert channel.drain(queue) == ["high", "middle", "low"]


def test_an_urgent_message_overtakes_for_a_busy_consumer(channel, queue_kind):
    queue = queue_kind.declare(max_priority=1)
    channel.publish(queue, *"abc")
    queue_kind.midway()
    channel.prefetch(1)
    channel.consume(queue)
    held = channel.delivery()
    channel.publish(queue, "urgent", priority=1)
    channel.ack(held)
    assert channel.delivery().text == "urgent"


def test_an_ordinary_queue_ignores_priorities(channel, queue):
    channel.publish(queue, "low", priority=1)
    channel.publish(queue, "high", priority=9)
    assert channel.drain(queue) == ["low", "high"]
