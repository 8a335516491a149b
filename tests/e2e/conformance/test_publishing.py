"""Content, confirms, returns and transactions."""

import random
import struct

import pytest
from pika.spec import Basic, Confirm, Tx

from harness import becomes, wire

from .amqp import refused, texts

MIB = 1 << 20
FIELDS = {
    "t": b"\1",
    "b": b"\xff",
    "B": b"\xff",
    "s": b"\xff\xfe",
    "u": b"\xff\xfe",
    "I": b"\xff\xff\xff\xfd",
    "i": b"\xff\xff\xff\xfd",
    "l": b"\x80" + bytes(7),
    "f": struct.pack(">f", 1.5),
    "d": struct.pack(">d", -1e300),
    "D": b"\2\0\0\1\x3a",
    "T": b"\xff" * 8,
    "S": b"\0\0\0\2\xff\0",
    "x": b"\0\0\0\2\xff\0",
    "A": b"\0\0\0\3Vt\0",
    "F": b"\0\0\0\3\1kV",
    "V": b"",
}


def test_every_property_arrives_as_it_was_sent(broker, channel, queue_kind):
    properties = {
        "content_type": "text/plain",
        "content_encoding": "utf-8",
        "delivery_mode": 2,
        "priority": 3,
        "correlation_id": "c1",
        "reply_to": "replies",
        "expiration": "600000",
        "message_id": "m1",
        "timestamp": 1_700_000_000,
        "type": "order",
        "user_id": broker.near.user,
        "app_id": "shop",
        "cluster_id": "c",
    }
    queue = queue_kind.declare()
    channel.publish(queue, "full", headers={"nested": {"list": [1, "two"]}}, **properties)
    queue_kind.midway()
    message = channel.get(queue)
    assert {name: getattr(message.properties, name) for name in properties} == properties
    assert message.headers["nested"] == {"list": [1, "two"]}


def test_headers_of_every_type_pass_unchanged(channel, queue):
    # RabbitMQ sorts headers by name.
    fields = b"".join(b"\1" + 2 * tag.encode() + FIELDS[tag] for tag in sorted(FIELDS))
    properties = b"\x20\0" + struct.pack(">I", len(fields)) + fields
    channel.publish(queue, "typed", raw_properties=properties)
    assert channel.get(queue).raw_properties == properties


def test_a_header_may_have_the_type_that_the_errata_dropped(channel, queue):
    channel.publish(queue, "typed", raw_properties=b"\x20\0\0\0\0\x0b\1kL" + (7).to_bytes(8))
    assert channel.get(queue).headers == {"k": 7}


def test_bodies_are_split_for_each_receiver(client, channel, queue_kind):
    chance = random.Random(4)
    bodies = [chance.randbytes(size) for size in (0, 1, 4088, 4089, 131064, 131065, MIB)]
    exchange = client.exchange("fanout")
    queues = {4096: queue_kind.declare(), 131072: queue_kind.declare()}
    for queue in queues.values():
        channel.bind(queue, exchange)
    channel.publish("", *bodies, exchange=exchange)
    client.channel(frame_max=4096).publish("", *bodies, exchange=exchange)
    queue_kind.midway()
    for frame_max, queue in queues.items():
        receiver = client.channel(frame_max=frame_max)
        receiver.consume(queue, no_ack=True)
        assert all(receiver.delivery().body == body for body in 2 * bodies)


def test_a_message_may_have_128_mib(channel, queue):
    body = random.Random(5).randbytes(MIB) * 128
    channel.publish(queue, body, delivery_mode=1)
    intact = channel.get(queue, no_ack=True).body == body
    assert intact


def test_a_larger_message_is_refused(channel, queue):
    with refused(406, "is larger than configured max size 134217728"):
        channel.publish(queue, bytes(128 * MIB + 1))


def test_a_publisher_that_dies_in_mid_body_leaves_nothing(client, channel):
    exchange = client.exchange("fanout")
    queues = [client.bound_queue(exchange) for _ in range(2)]
    dying = client.channel()
    marker = dying.declare("", exclusive=True).queue
    dying.connection.wire.send(*dying.frames("", bytes(MIB), exchange)[:-1])
    dying.connection.wire.hang_up()
    becomes(lambda: client.exists(marker), False)
    channel.publish("", "whole", exchange=exchange)
    assert [channel.drain(queue) for queue in queues] == [["whole"], ["whole"]]


def test_content_of_two_channels_may_interleave(client, channel, queue):
    connection = client.connect(frame_max=4096)
    first, second = connection.channel().confirming(), connection.channel().confirming()
    for pair in zip(first.frames(queue, "a" * 9000), second.frames(queue, "b" * 9000)):
        connection.wire.send(*pair, wire.Frame(wire.HEARTBEAT, 0, b""))
    first.expect(Basic.Ack)
    second.expect(Basic.Ack)
    assert sorted(channel.drain(queue)) == ["a" * 9000, "b" * 9000]


@pytest.mark.threads
def test_each_publish_is_confirmed_once_and_keeps_its_place(channel, queue_kind):
    queue = queue_kind.declare()
    bodies = [str(number) for number in range(2000)]
    channel.publish(queue, *bodies[:1000])
    queue_kind.midway()
    channel.publish(queue, *bodies[1000:], delivery_mode=1)
    channel.consume(queue, no_ack=True)
    assert texts(channel.take(2000)) == bodies


def test_confirms_count_from_the_select(client, queue):
    channel = client.connect().channel()
    channel.send_messages(queue, "uncounted")
    channel.send(Confirm.Select(nowait=True))
    channel.send_messages(queue, "first")
    assert channel.expect(Basic.Ack).delivery_tag == 1
    channel.call(Confirm.Select())
    channel.send_messages("nowhere", "second")
    assert channel.expect(Basic.Ack).delivery_tag == 2


def test_a_return_comes_before_the_ack(channel):
    channel.send_messages("nowhere", "back", exchange="amq.direct", mandatory=True, app_id="shop")
    returned = channel.expect(Basic.Return, Basic.Ack)
    assert (returned.reply_code, returned.reply_text) == (312, "NO_ROUTE")
    assert (returned.exchange, returned.routing_key) == ("amq.direct", "nowhere")
    assert (returned.text, returned.properties.app_id) == ("back", "shop")
    assert channel.expect(Basic.Ack).delivery_tag == 1


def test_an_unroutable_message_that_is_not_mandatory_is_only_acked(channel):
    channel.publish("nowhere", "dropped")
    assert channel.events == []


def test_publishing_to_a_missing_exchange_is_not_found(channel):
    with refused(404, "NOT_FOUND - no exchange 'missing'", Basic.Publish):
        channel.publish("", "lost", exchange="missing")


@pytest.mark.warren_only("RabbitMQ's quorum queues may lose such messages", kind="quorum")
def test_all_that_precedes_a_close_is_published(client, channel, queue_kind):
    queue = queue_kind.declare()
    queue_kind.midway()
    for _ in range(5):
        hasty = client.connect().channel()
        hasty.send_messages(queue, *["task"] * 100)
        hasty.connection.close()
    becomes(lambda: channel.depth(queue), 500)


def test_the_user_id_has_to_be_the_publishers(broker, channel, queue):
    text = f"user_id property set to 'other' but authenticated user was '{broker.near.user}'"
    with refused(406, text, Basic.Publish):
        channel.publish(queue, "forged", user_id="other")


# Transactions


@pytest.fixture
def transaction(client):
    channel = client.connect().channel()
    channel.call(Tx.Select())
    return channel


def test_publishes_wait_for_the_commit(channel, transaction, queue_kind):
    queue = queue_kind.declare()
    transaction.send_messages(queue, "rolled back")
    transaction.call(Tx.Rollback())
    transaction.send_messages(queue, *"ab")
    assert transaction.depth(queue) == 0
    queue_kind.midway()
    transaction.call(Tx.Commit())
    assert channel.drain(queue) == ["a", "b"]


def test_acks_wait_for_the_commit(channel, transaction, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, *"abc")
    committed, rolled_back, pending = (transaction.get(queue) for _ in range(3))
    transaction.ack(rolled_back)
    transaction.call(Tx.Rollback())
    transaction.ack(committed)
    queue_kind.midway_while_holding()
    transaction.call(Tx.Commit())
    transaction.ack(pending)
    transaction.depth(queue)
    transaction.close()
    becomes(lambda: channel.depth(queue), 2)
    assert channel.drain(queue) == ["b", "c"]


def test_a_rolled_back_ack_can_be_given_again(channel, transaction, queue):
    channel.publish(queue, "held")
    message = transaction.get(queue)
    transaction.ack(message)
    transaction.call(Tx.Rollback())
    assert transaction.depth(queue) == 0
    transaction.requeue(message)
    assert transaction.depth(queue) == 0
    transaction.call(Tx.Commit())
    assert channel.await_message(queue).redelivered


def test_an_unroutable_publish_is_returned_by_the_commit(transaction):
    transaction.send_messages("nowhere", "back", mandatory=True)
    transaction.call(Tx.Commit())
    assert texts(transaction.arrived(Basic.Return)) == ["back"]


def test_a_commit_that_a_queue_refuses_fails(client, transaction):
    queue = client.queue(max_length=1, overflow="reject-publish")
    transaction.send_messages(queue, *"ab")
    with refused(406, "partial tx completion"):
        transaction.call(Tx.Commit())


@pytest.mark.parametrize("method", [Tx.Commit(), Tx.Rollback()], ids=lambda method: method.NAME)
def test_a_transaction_has_to_be_selected(client, method):
    with refused(406, "channel is not transactional", method):
        client.connect().channel().call(method)


def test_confirms_and_transactions_exclude_each_other(channel, transaction):
    with refused(406, "cannot switch from confirm to tx mode", Tx.Select):
        channel.call(Tx.Select())
    with refused(406, "cannot switch from tx to confirm mode", Confirm.Select):
        transaction.call(Confirm.Select())
