"""Getting, consuming, settling and sharing messages."""

import collections

import pytest
from pika.spec import Basic, Channel, Queue

from harness import becomes

from .amqp import refused, texts

no_shared_prefetch = pytest.mark.warren_only(
    "RabbitMQ's quorum queues refuse global prefetch", kind="quorum"
)


def test_get_counts_what_remains(channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, *"ab")
    first = channel.get(queue, no_ack=True)
    assert (first.text, first.delivery_tag, first.message_count) == ("a", 1, 1)
    assert (first.exchange, first.routing_key, first.redelivered) == ("", queue, False)
    queue_kind.midway()
    second = channel.get(queue)
    assert (second.text, second.delivery_tag, second.message_count) == ("b", 2, 0)
    assert channel.get(queue) is None


@pytest.mark.threads
def test_a_consumer_goes_on_receiving(channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, "before")
    channel.send(Basic.Consume(queue=queue))
    tag = channel.expect(Basic.ConsumeOk, Basic.Deliver)
    assert tag.NAME == "Basic.ConsumeOk" and tag.consumer_tag.startswith("amq.ctag-")
    channel.ack(channel.delivery())
    channel.depth(queue)
    queue_kind.midway()
    channel.publish(queue, "after")
    message = channel.delivery()
    assert (message.text, message.consumer_tag) == ("after", tag.consumer_tag)
    assert (message.delivery_tag, message.redelivered) == (2, False)
    assert channel.arrived(Basic.Cancel) == []


@pytest.mark.threads
def test_acked_messages_are_gone_and_the_rest_return_in_place(client, channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, *"abcdef")
    worker = client.channel()
    held = [worker.get(queue) for _ in range(5)]
    queue_kind.midway_while_holding()
    worker.ack(held[1], multiple=True)
    worker.ack(held[3])
    worker.depth(queue)
    worker.close()
    becomes(lambda: channel.depth(queue), 3)
    returned = [channel.get(queue) for _ in range(3)]
    assert texts(returned) == ["c", "e", "f"]
    assert returned[0].redelivered and returned[1].redelivered


@pytest.mark.warren_only("RabbitMQ's quorum queues requeue at the back", kind="quorum")
def test_a_requeued_message_keeps_its_place(channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, *"abcd")
    a, b, c = (channel.get(queue) for _ in range(3))
    queue_kind.midway_while_holding()
    channel.send(Basic.Reject(c.delivery_tag, requeue=True))
    channel.reject(b)
    channel.requeue(a)
    becomes(lambda: channel.depth(queue), 3)
    assert channel.drain(queue) == ["a", "c", "d"]


@pytest.mark.warren_only("on RabbitMQ a close may overtake an ack on its way to another node")
def test_an_ack_just_before_a_close_counts(client, channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, "acked", "returned")
    worker = client.channel()
    acked, _ = worker.get(queue), worker.get(queue)
    queue_kind.midway_while_holding()
    worker.ack(acked)
    worker.connection.close()
    assert channel.await_message(queue).text == "returned"


def test_the_redelivered_flag_lasts(channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, "again")
    channel.requeue(channel.get(queue))
    becomes(lambda: channel.depth(queue), 1)
    queue_kind.midway()
    assert channel.get(queue).redelivered


def test_a_broken_socket_returns_what_it_held(client, channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, *"ab")
    worker = client.channel()
    worker.consume(queue)
    worker.take(2)
    queue_kind.midway_while_holding()
    worker.connection.wire.hang_up()
    channel.consume(queue)
    assert [(m.text, m.redelivered) for m in channel.take(2)] == [("a", True), ("b", True)]


def test_cancelling_leaves_work_in_hand(channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, *"ab")
    tag = channel.consume(queue)
    first, _ = channel.take(2)
    channel.cancel(tag)
    queue_kind.midway_while_holding()
    channel.publish(queue, "c")
    assert channel.extra_deliveries(queue) == []
    assert channel.drain(queue) == ["c"]
    channel.ack(first)
    channel.call(Basic.Recover(requeue=True))
    assert channel.await_message(queue).text == "b"


@pytest.mark.threads
def test_nothing_is_delivered_after_cancel_ok_and_nothing_is_lost(channel, queue_kind):
    queue = queue_kind.declare()
    bodies = [str(number) for number in range(500)]
    channel.publish(queue, *bodies)
    queue_kind.midway()
    channel.send(Basic.Cancel(channel.consume(queue)))
    received = []
    while (event := channel.expect(Basic.Deliver, Basic.CancelOk)).NAME == "Basic.Deliver":
        received.append(event.text)
    assert channel.extra_deliveries(queue) == []
    assert received == bodies[: len(received)]
    becomes(lambda: channel.depth(queue), 500 - len(received))


@pytest.mark.warren_only("RabbitMQ's close may overtake deliveries that it has queued")
def test_no_content_follows_a_channel_close(client, channel, queue):
    channel.publish(queue, *["flowing"] * 2000)
    worker = client.channel()
    worker.send(Basic.Consume(queue=queue))
    worker.send(Basic.Ack(99_999))
    while worker.expect(Basic.Deliver, Channel.Close).NAME == "Basic.Deliver":
        pass
    worker.send(Channel.CloseOk())
    becomes(lambda: channel.depth(queue), 2000)
    worker.connection.channel().sync()
    assert worker.arrived(Basic.Deliver) == []


def test_tag_zero_with_multiple_settles_everything(channel, queue_kind):
    queue = queue_kind.declare()
    channel.send(Basic.Ack(0, multiple=True))
    channel.publish(queue, *"ab")
    channel.consume(queue)
    channel.take(2)
    channel.send(Basic.Nack(0, multiple=True, requeue=True))
    assert texts(channel.take(2)) == ["a", "b"]
    queue_kind.midway_while_holding()
    channel.send(Basic.Ack(0, multiple=True))
    channel.call(Basic.Recover(requeue=True))
    channel.publish(queue, "c")
    assert channel.delivery().text == "c"


@pytest.mark.parametrize("settle", [Basic.Ack, Basic.Nack, Basic.Reject], ids=lambda m: m.NAME)
def test_a_tag_is_settled_once(channel, queue, settle):
    channel.publish(queue, "once")
    channel.ack(channel.get(queue))
    with refused(406, "PRECONDITION_FAILED - unknown delivery tag 1", settle):
        channel.call(settle(1))


def test_a_message_taken_without_ack_has_no_tag_to_settle(channel, queue):
    channel.publish(queue, "free")
    with refused(406, "unknown delivery tag 1", Basic.Ack):
        channel.call(Basic.Ack(channel.get(queue, no_ack=True).delivery_tag))


@pytest.mark.parametrize("recover", [Basic.Recover, Basic.RecoverAsync], ids=lambda m: m.NAME)
def test_recover_delivers_everything_again(channel, queue, recover):
    channel.publish(queue, *"ab")
    channel.consume(queue)
    channel.take(2)
    channel.send(recover(requeue=True))
    again = [(m.text, m.delivery_tag, m.redelivered) for m in channel.take(2)]
    assert again == [("a", 3, True), ("b", 4, True)]


def test_a_consumer_tag_is_not_used_twice(channel, queue):
    channel.cancel("unknown")
    channel.consume(queue, "tag")
    with refused(530, "attempt to reuse consumer tag 'tag'", Basic.Consume, "connection"):
        channel.consume(queue, "tag")


# Prefetch


def test_prefetch_limits_each_consumer_but_not_get(channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, *"abcdefg")
    channel.prefetch(2)
    channel.consume(queue, "first")
    held = channel.take(2)
    channel.consume(queue, "second")
    assert [message.consumer_tag for message in channel.take(2)] == ["second", "second"]
    queue_kind.midway_while_holding()
    assert channel.extra_deliveries(queue) == []
    assert channel.get(queue).text == "e"
    channel.ack(held[0])
    freed = channel.delivery()
    assert (freed.text, freed.consumer_tag) == ("f", "first")
    assert channel.extra_deliveries(queue) == []


def test_prefetch_does_not_limit_a_consumer_that_never_acks(channel, queue):
    channel.publish(queue, *"abc")
    channel.prefetch(1)
    channel.consume(queue, no_ack=True)
    assert texts(channel.take(3)) == ["a", "b", "c"]


def test_a_consumer_keeps_the_prefetch_it_started_with(channel, queue):
    channel.publish(queue, *"abc")
    channel.prefetch(1)
    channel.consume(queue)
    channel.delivery()
    channel.prefetch(3)
    assert channel.extra_deliveries(queue) == []


@no_shared_prefetch
def test_global_prefetch_spans_queues_and_changes_at_once(channel, queue_kind):
    busy, idle = queue_kind.declare(), queue_kind.declare()
    channel.publish(busy, *"abcdef")
    channel.prefetch(2, shared=True)
    channel.get(busy)
    channel.consume(idle)
    channel.consume(busy)
    held = channel.take(2)
    queue_kind.midway_while_holding()
    channel.publish(idle, "waiting")
    assert channel.extra_deliveries(idle) + channel.extra_deliveries(busy) == []

    channel.prefetch(3, shared=True)
    held.append(channel.delivery())
    channel.prefetch(1, shared=True)
    channel.ack(held[0])
    channel.ack(held[1])
    assert channel.extra_deliveries(idle) + channel.extra_deliveries(busy) == []
    channel.prefetch(10, shared=True)
    assert sorted(texts([*held, *channel.take(3)])) == [*"bcdef", "waiting"]


# Sharing a queue


def test_consumers_take_turns(channel, queue_kind):
    queue = queue_kind.declare()
    for tag in "xyz":
        channel.consume(queue, tag, no_ack=True)
    queue_kind.midway()
    becomes(lambda: channel.consumer_count(queue), 3)
    channel.publish(queue, *["job"] * 30)
    shares = collections.Counter(message.consumer_tag for message in channel.take(30))
    assert shares == {"x": 10, "y": 10, "z": 10}


def test_a_consumer_of_lower_priority_gets_only_the_overflow(channel, queue_kind):
    queue = queue_kind.declare()
    channel.prefetch(2)
    channel.consume(queue, "low", {"x-priority": -1})
    channel.consume(queue, "high", {"x-priority": 5})
    queue_kind.midway()
    channel.publish(queue, *"abc")
    takers = {message.text: message.consumer_tag for message in channel.take(3)}
    assert takers == {"a": "high", "b": "high", "c": "low"}


def test_a_consumer_priority_is_a_number(channel, queue):
    with refused(406, "invalid arg 'x-priority'", Basic.Consume):
        channel.consume(queue, arguments={"x-priority": "high"})


@pytest.mark.warren_only("RabbitMQ's quorum queues ignore the flag", kind="quorum")
def test_an_exclusive_consumer_keeps_others_out(client, channel, queue_kind):
    queue = queue_kind.declare()
    tag = channel.consume(queue, exclusive=True)
    queue_kind.midway()
    with refused(403, "in exclusive use", Basic.Consume):
        client.channel().consume(queue)
    channel.cancel(tag)
    client.channel().consume(queue)
    with refused(403, "in exclusive use", Basic.Consume):
        channel.consume(queue, exclusive=True)


def test_a_single_active_consumer_gets_everything_until_it_leaves(client, channel, queue_kind):
    queue = queue_kind.declare(single_active_consumer=True)
    active, waiting = client.channel(), client.channel()
    active.consume(queue)
    waiting.consume(queue)
    channel.publish(queue, "a")
    first = active.delivery()
    queue_kind.midway_while_holding()
    channel.publish(queue, *"bc")
    active.take(2)
    assert waiting.extra_deliveries(queue) == []
    active.ack(first)
    active.depth(queue)
    active.close()
    assert texts(waiting.take(2)) == ["b", "c"]


# The end of a consumer or a queue


def test_deleting_a_queue_cancels_the_consumers_that_asked_to_know(client, channel, queue_kind):
    queue = queue_kind.declare()
    untold = client.channel(capabilities=())
    untold.consume(queue)
    tag = channel.consume(queue)
    queue_kind.midway()
    client.channel().delete(queue)
    assert channel.expect(Basic.Cancel).consumer_tag == tag
    untold.sync()
    assert untold.events == []


def test_acks_for_a_deleted_queue_are_harmless(channel, queue):
    channel.publish(queue, "orphan")
    message = channel.get(queue)
    channel.delete(queue)
    channel.ack(message)
    channel.sync()


def test_purge_spares_what_consumers_hold(channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, *"abc")
    held = channel.get(queue)
    assert channel.call(Queue.Purge(queue=queue)).message_count == 2
    queue_kind.midway_while_holding()
    channel.requeue(held)
    assert channel.await_message(queue).text == "a"
    assert channel.depth(queue) == 0


@pytest.mark.warren_only("RabbitMQ's quorum queues refuse conditions", kind="quorum")
def test_a_delete_can_depend_on_messages_and_consumers(client, channel, queue_kind):
    full, used = queue_kind.declare(), queue_kind.declare()
    channel.publish(full, *"ab")
    channel.consume(used)
    queue_kind.midway()
    with refused(406, "not empty", Queue.Delete):
        client.channel().delete(full, if_empty=True)
    with refused(406, "in use", Queue.Delete):
        client.channel().delete(used, if_unused=True)
    assert channel.delete(full, if_unused=True) == 2
    assert channel.delete(used, if_empty=True) == 0


@pytest.mark.parametrize("queue_kind", ["plain", "mirrored", "failover"], indirect=True)
def test_an_auto_delete_queue_goes_with_its_last_consumer(client, channel, queue_kind):
    queue = queue_kind.declare(auto_delete=True)
    channel.get(queue)
    first, second = channel.consume(queue), channel.consume(queue)
    queue_kind.midway()
    channel.cancel(first)
    assert channel.consumer_count(queue) == 1
    channel.cancel(second)
    becomes(lambda: client.exists(queue), False)


@pytest.mark.parametrize("queue_kind", ["failover"], indirect=True)
def test_a_consumer_can_ask_to_be_cancelled_on_failover(channel, queue_kind):
    queue = queue_kind.declare()
    channel.consume(queue, "wary", {"x-cancel-on-ha-failover": True})
    channel.consume(queue, "steady", {"x-cancel-on-ha-failover": False})
    queue_kind.midway()
    assert channel.expect(Basic.Cancel).consumer_tag == "wary"
    channel.publish(queue, *"ab")
    assert [message.consumer_tag for message in channel.take(2)] == ["steady", "steady"]


@pytest.mark.since("3.12", "the time-out is the same for all queues")
def test_a_consumer_that_holds_a_message_too_long_loses_its_channel(client, channel, queue_kind):
    queue = queue_kind.declare(consumer_timeout=100)
    slow = client.channel()
    slow.consume(queue)
    queue_kind.midway()
    channel.publish(queue, "stuck")
    slow.delivery()
    with refused(406, "delivery acknowledgement on channel 1 timed out"):
        slow.reply()
    assert channel.await_message(queue, no_ack=True).redelivered


@pytest.mark.parametrize("queue_kind", ["plain", "mirrored", "failover"], indirect=True)
def test_a_lazy_queue_is_an_ordinary_queue(channel, queue_kind):
    queue = queue_kind.declare(queue_mode="lazy")
    channel.publish(queue, "a")
    channel.publish(queue, "b", delivery_mode=1)
    queue_kind.midway()
    assert channel.drain(queue) == ["a", "b"]
