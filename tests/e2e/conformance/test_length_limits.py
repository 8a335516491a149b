"""Limits on a queue's length, and what overflows."""

import pytest

from harness import becomes

from .amqp import texts

inexact = pytest.mark.warren_only("RabbitMQ's quorum queues overshoot the limit", kind="quorum")


@pytest.mark.parametrize("limit", [{"max_length": 2}, {"max_length_bytes": 9}], ids=str)
def test_the_oldest_messages_make_room(channel, queue_kind, limit):
    queue, dead = queue_kind.declare_with_dead_letters(**limit)
    channel.publish(queue, "aaaa", "bbbb")
    queue_kind.midway()
    channel.publish(queue, "cccc", "dddd")
    assert channel.drain(queue) == ["cccc", "dddd"]
    channel.consume(dead)
    dropped = channel.take(2)
    assert texts(dropped) == ["aaaa", "bbbb"]
    assert dropped[0].headers["x-death"][0]["reason"] == "maxlen"


def test_held_messages_do_not_count_until_they_return(channel, queue_kind):
    queue = queue_kind.declare(max_length=1)
    channel.publish(queue, "held")
    held = channel.get(queue)
    channel.publish(queue, "ready")
    queue_kind.midway_while_holding()
    assert channel.depth(queue) == 1
    channel.ack(held)
    assert channel.drain(queue) == ["ready"]


def test_a_requeue_into_a_full_queue_drops_the_head(client, channel):
    queue = client.queue(max_length=1)
    channel.publish(queue, "older")
    held = channel.get(queue)
    channel.publish(queue, "newer")
    channel.requeue(held)
    assert channel.drain(queue) == ["newer"]


def test_a_limit_of_zero_lets_messages_through_only_to_a_consumer(client, channel):
    queue = client.queue(max_length=0)
    channel.publish(queue, "dropped")
    channel.consume(queue)
    channel.publish(queue, "awaited")
    assert channel.delivery().text == "awaited"


@inexact
@pytest.mark.parametrize("limit", [{"max_length": 2}, {"max_length_bytes": 2}], ids=str)
def test_a_full_queue_can_reject_publishes_until_it_has_room(channel, queue_kind, limit):
    queue = queue_kind.declare(overflow="reject-publish", **limit)
    assert channel.offer(queue, *"abc") == [True, True, False]
    queue_kind.midway()
    assert channel.offer(queue, "d") == [False]
    assert channel.get(queue, no_ack=True).text == "a"
    assert channel.offer(queue, *"ef") == [True, False]
    assert channel.drain(queue) == ["b", "e"]


@inexact
def test_one_full_queue_among_several_gives_a_nack(client, channel, queue_kind):
    exchange = client.exchange("fanout")
    full, roomy = queue_kind.declare(max_length=1, overflow="reject-publish"), queue_kind.declare()
    channel.bind(full, exchange)
    channel.bind(roomy, exchange)
    channel.publish("", "a", exchange=exchange)
    queue_kind.midway()
    assert channel.offer("", "b", exchange=exchange) == [False]
    becomes(lambda: channel.depth(roomy), 2)
    assert channel.drain(full) == ["a"]


@pytest.mark.warren_only("RabbitMQ's quorum queues lack this mode", kind="quorum")
def test_rejected_publishes_can_be_dead_lettered(channel, queue_kind):
    queue, dead = queue_kind.declare_with_dead_letters(max_length=1, overflow="reject-publish-dlx")
    channel.publish(queue, "kept")
    queue_kind.midway()
    assert channel.offer(queue, "rejected") == [False]
    message = channel.await_message(dead)
    assert (message.text, message.headers["x-death"][0]["reason"]) == ("rejected", "maxlen")
    assert channel.drain(queue) == ["kept"]
