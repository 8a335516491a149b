"""Declaring, binding and deleting, and the refusals that clients match by code and text."""

import struct

import pytest
from pika.spec import Basic, Exchange, Queue

from harness import becomes, wire

from .amqp import refused

PREDECLARED = {
    "amq.direct": "direct",
    "amq.fanout": "fanout",
    "amq.topic": "topic",
    "amq.headers": "headers",
    "amq.match": "headers",
}
COMPARED_ARGUMENTS = {
    "x-expires": 600_000,
    "x-message-ttl": 1000,
    "x-dead-letter-exchange": "dead",
    "x-max-length": 5,
    "x-max-length-bytes": 5,
    "x-max-priority": 5,
    "x-overflow": "reject-publish",
    "x-queue-mode": "lazy",
    "x-single-active-consumer": True,
}
INVALID_ARGUMENTS = [
    ("x-expires", 0),
    ("x-expires", "1000"),
    ("x-message-ttl", -1),
    ("x-message-ttl", "1000"),
    ("x-max-length", -1),
    ("x-max-length-bytes", "many"),
    ("x-max-priority", 256),
    ("x-overflow", "explode"),
    ("x-queue-mode", "eager"),
    ("x-dead-letter-exchange", 1),
    ("x-dead-letter-routing-key", "without an exchange"),
    ("x-single-active-consumer", "yes"),
]


@pytest.fixture
def described(broker):
    return lambda kind, name: f"{kind} '{name}' in vhost '{broker.near.vhost}'"


# Queues


def test_a_redeclare_counts_ready_messages_and_consumers(channel, queue):
    channel.publish(queue, *"abc")
    channel.prefetch(1)
    channel.consume(queue)
    channel.delivery()
    reply = channel.declare(queue, durable=True)
    assert (reply.queue, reply.message_count, reply.consumer_count) == (queue, 2, 1)


@pytest.mark.parametrize(
    "method",
    [
        Queue.Declare(queue="missing", passive=True),
        Queue.Bind(queue="missing", exchange="amq.direct"),
        Queue.Purge(queue="missing"),
        Basic.Get(queue="missing"),
        Basic.Consume(queue="missing"),
    ],
    ids=lambda method: method.NAME,
)
def test_a_missing_queue_is_not_found(channel, described, method):
    with refused(404, f"NOT_FOUND - no {described('queue', 'missing')}", method):
        channel.call(method)


@pytest.mark.parametrize("flag", ["durable", "auto_delete"])
def test_a_queue_is_not_redeclared_with_other_flags(client, channel, described, flag):
    name = channel.declare(client.name()).queue
    text = (
        f"PRECONDITION_FAILED - inequivalent arg '{flag}' for {described('queue', name)}: "
        "received 'true' but current is 'false'"
    )
    with refused(406, text, Queue.Declare):
        channel.declare(name, **{flag: True})


@pytest.mark.parametrize("argument", COMPARED_ARGUMENTS)
def test_a_known_argument_has_to_match_on_redeclare(client, channel, argument):
    arguments = {argument: COMPARED_ARGUMENTS[argument]}
    name = channel.declare(client.name(), arguments).queue
    channel.declare(name, arguments)
    with refused(406, f"inequivalent arg '{argument}'", Queue.Declare):
        channel.declare(name)


def test_a_mismatch_names_both_values(client, channel):
    queue = client.queue(message_ttl=1)
    with refused(406, "received '2' but current is '1'"):
        channel.declare(queue, {"x-message-ttl": 2}, durable=True)


def test_other_arguments_are_not_compared(channel, queue):
    extras = {"x-ha-policy": "all", "x-consumer-timeout": 600_000, "owner": "billing"}
    assert channel.declare(queue, extras, durable=True).queue == queue


@pytest.mark.parametrize("tag, layout", [("b", "b"), ("s", "h"), ("I", "i"), ("l", "q")])
def test_integers_of_any_width_compare_equal(client, channel, tag, layout):
    queue = client.queue(max_length=100)
    field = b"\x0cx-max-length" + tag.encode() + struct.pack(f">{layout}", 100)
    declare = wire.method_frame(channel.number, Queue.Declare(queue=queue, durable=True))
    payload = declare.payload[:-4] + struct.pack(">I", len(field)) + field
    channel.connection.wire.send(declare._replace(payload=payload))
    assert channel.reply().queue == queue


@pytest.mark.since("3.13", "a missing type differs from 'classic'")
def test_a_queue_without_a_type_is_classic(client, channel, queue):
    channel.declare(queue, {"x-queue-type": "classic"}, durable=True)
    channel.declare(client.queue(queue_type="classic"), durable=True)
    with refused(406, "inequivalent arg 'x-queue-type'"):
        channel.declare(queue, {"x-queue-type": "quorum"}, durable=True)


def test_a_false_flag_is_a_valid_argument(client, channel):
    queue = client.queue(single_active_consumer=False)
    tags = {channel.consume(queue), channel.consume(queue)}
    channel.publish(queue, *"ab")
    assert {message.consumer_tag for message in channel.take(2)} == tags


@pytest.mark.parametrize("argument, value", INVALID_ARGUMENTS)
def test_an_invalid_argument_is_named(client, channel, argument, value):
    with refused(406, f"arg '{argument}'", Queue.Declare):
        channel.declare(client.name(), {argument: value})


@pytest.mark.warren_only("RabbitMQ has streams")
def test_a_stream_is_refused_by_name(client, channel):
    with refused(406, "stream", Queue.Declare):
        channel.declare(client.name(), {"x-queue-type": "stream"}, durable=True)


@pytest.mark.parametrize("prefix", ["celery@host.pidbox ", "größe/队列#*", "é" * 121 + "x"])
def test_names_are_any_text_of_up_to_255_bytes(client, channel, prefix):
    name = client.name(prefix)
    channel.declare_exchange(name, "fanout")
    channel.bind(channel.declare(name).queue, name)
    channel.publish(name, "named", exchange=name)
    message = channel.get(name)
    assert (message.exchange, message.routing_key) == (name, name)


def test_a_refusal_that_quotes_a_long_name_is_cut_to_fit(channel):
    with refused(404, "NOT_FOUND - no queue 'xxx"):
        channel.depth("x" * 255)


def test_line_breaks_are_stripped_from_names(client, channel):
    name = client.name()
    assert channel.declare(f"\r{name}\n").queue == name
    channel.declare_exchange(f"\n{name}\r")
    assert client.exists(exchange=name)


def test_the_broker_makes_up_names(channel):
    names = {channel.declare("", exclusive=True).queue for _ in range(3)}
    assert len(names) == 3
    assert all(name.startswith("amq.gen-") for name in names)


def test_the_empty_name_means_the_last_declared_queue(client, channel):
    exchange = client.exchange()
    name = channel.declare(client.name()).queue
    channel.bind("", exchange, "")  # An empty key then means its name, too.
    channel.publish(name, *"abc", exchange=exchange)
    assert channel.get("").text == "a"
    assert channel.call(Queue.Purge(queue="")).message_count == 2
    channel.delete("")
    assert not client.exists(name)


def test_the_empty_name_needs_an_earlier_declare(channel):
    with refused(404, "no previously declared queue", Basic.Get):
        channel.get("")


@pytest.mark.parametrize(
    "method",
    [Queue.Declare(queue="amq.mine"), Exchange.Declare(exchange="amq.mine", type="direct")],
    ids=lambda method: method.NAME,
)
def test_the_amq_prefix_is_reserved(channel, method):
    with refused(403, "name 'amq.mine' contains reserved prefix 'amq.*'", method):
        channel.call(method)


def test_nowait_methods_act_without_a_reply(client, channel):
    name = client.name()
    channel.send(Exchange.Declare(exchange=name, type="fanout", nowait=True))
    channel.send(Queue.Declare(queue=name, nowait=True))
    channel.send(Queue.Bind(queue=name, exchange=name, nowait=True))
    channel.send(Queue.Purge(queue=name, nowait=True))
    channel.send(Basic.Consume(queue=name, consumer_tag="quiet", nowait=True))
    channel.publish("", "through", exchange=name)
    assert channel.delivery().consumer_tag == "quiet"
    channel.send(Basic.Cancel("quiet", nowait=True))
    channel.send(Queue.Delete(queue=name, nowait=True))
    channel.send(Exchange.Delete(exchange=name, nowait=True))
    assert channel.call(Basic.Qos()).NAME == "Basic.QosOk"
    assert not client.exists(name) and not client.exists(exchange=name)


def test_deleting_and_unbinding_can_be_repeated(client, channel):
    exchange = client.exchange()
    queue = client.bound_queue(exchange, "key")
    for _ in range(2):
        channel.unbind(queue, exchange, "key")
        channel.call(Exchange.Unbind(destination=exchange, source="amq.direct"))
        assert channel.delete(queue) == 0
        channel.call(Exchange.Delete(exchange=exchange))


def test_a_queue_declared_again_has_no_old_messages_or_bindings(client, channel):
    exchange = client.exchange("fanout")
    queue = client.bound_queue(exchange)
    channel.publish(queue, "old")
    channel.delete(queue)
    channel.declare(queue, durable=True)
    channel.publish("", "unbound", exchange=exchange)
    channel.publish(queue, "new")
    assert channel.drain(queue) == ["new"]


@pytest.mark.warren_only("RabbitMQ may answer before other nodes have the change")
def test_a_declare_holds_on_every_node_once_it_returns(client, broker, channel):
    far = client.channel(broker.far)
    for _ in range(20):
        exchange = client.exchange("fanout")
        queue = client.bound_queue(exchange)
        far.publish("", "found", exchange=exchange)
        assert channel.drain(queue) == ["found"]


# Exclusive queues


@pytest.mark.parametrize(
    "make_method",
    [Queue.Declare, Queue.Purge, Queue.Delete, Basic.Get, Basic.Consume],
    ids=lambda kind: kind.NAME,
)
def test_an_exclusive_queue_is_locked_to_others(client, channel, described, make_method):
    name = client.channel().declare(client.name(), exclusive=True).queue
    text = f"RESOURCE_LOCKED - cannot obtain exclusive access to locked {described('queue', name)}"
    with refused(405, text, make_method):
        channel.call(make_method(queue=name))


def test_an_exclusive_queue_outlives_its_channel_and_takes_anyones_messages(client, channel):
    first = client.channel()
    name = first.declare(client.name(), exclusive=True).queue
    first.close()
    channel.publish(name, "from outside")
    assert first.connection.channel().drain(name) == ["from outside"]


def test_an_exclusive_name_is_free_once_its_connection_has_closed(client):
    name = client.name()
    for _ in range(10):
        owner = client.channel()
        assert owner.declare(name, exclusive=True).message_count == 0
        owner.publish(name, "left over")
        owner.connection.close()


def test_an_exclusive_queue_goes_when_its_socket_breaks(client):
    owner = client.channel()
    name = owner.declare(client.name(), exclusive=True, durable=True).queue
    owner.connection.wire.hang_up()
    becomes(lambda: client.exists(name), False)


def test_a_transient_queue_can_be_shared(client, channel):
    name = channel.declare(client.name(), auto_delete=True).queue
    other = client.channel()
    other.declare(name, auto_delete=True)
    other.publish(name, "shared", delivery_mode=1)
    assert channel.drain(name) == ["shared"]


# Exchanges


@pytest.mark.parametrize("name", PREDECLARED)
def test_the_standard_exchanges_exist_and_stay(channel, name):
    channel.declare_exchange(name, PREDECLARED[name], durable=True)
    with refused(403, "ACCESS_REFUSED - deletion of system exchange", Exchange.Delete):
        channel.call(Exchange.Delete(exchange=name))


@pytest.mark.parametrize(
    "make_method",
    [
        lambda queue: Exchange.Declare(exchange="", type="direct"),
        lambda queue: Exchange.Delete(exchange=""),
        lambda queue: Exchange.Bind(destination="", source="amq.direct"),
        lambda queue: Exchange.Bind(destination="amq.direct", source=""),
        lambda queue: Queue.Bind(queue=queue, exchange="", routing_key="key"),
        lambda queue: Queue.Unbind(queue=queue, exchange="", routing_key=queue),
    ],
    ids=["declare", "delete", "bind to", "bind from", "bind queue", "unbind queue"],
)
def test_the_default_exchange_cannot_be_changed(channel, queue, make_method):
    method = make_method(queue)
    with refused(403, "ACCESS_REFUSED - operation not permitted on the default exchange", method):
        channel.call(method)


@pytest.mark.parametrize(
    "argument, change",
    [
        ("type", {"kind": "topic"}),
        ("durable", {"durable": True}),
        ("auto_delete", {"auto_delete": True}),
        ("internal", {"internal": True}),
        ("alternate-exchange", {"arguments": {"alternate-exchange": "other"}}),
    ],
)
def test_an_exchange_is_not_redeclared_differently(client, channel, described, argument, change):
    name = client.exchange(durable=False)
    channel.declare_exchange(name, arguments={"x-not-compared": 1})
    text = f"PRECONDITION_FAILED - inequivalent arg '{argument}' for {described('exchange', name)}"
    with refused(406, text, Exchange.Declare):
        channel.declare_exchange(name, **change)


def test_an_unknown_exchange_type_is_refused(client, broker, channel):
    # Clients' own tests expect what RabbitMQ did before 3.13, so Warren keeps to that.
    as_before = broker.is_warren or broker.version < (3, 13)
    code, closes = (503, "connection") if as_before else (406, "channel")
    with refused(code, "unknown exchange type 'x-unheard-of'", Exchange.Declare, closes):
        channel.declare_exchange(client.name(), "x-unheard-of")


@pytest.mark.parametrize(
    "make_method",
    [
        lambda queue: Exchange.Declare(exchange="missing", type="direct", passive=True),
        lambda queue: Exchange.Bind(destination="missing", source="amq.direct"),
        lambda queue: Exchange.Bind(destination="amq.direct", source="missing"),
        lambda queue: Queue.Bind(queue=queue, exchange="missing"),
    ],
    ids=["declare", "bind to", "bind from", "bind queue"],
)
def test_a_missing_exchange_is_not_found(channel, queue, described, make_method):
    method = make_method(queue)
    with refused(404, f"NOT_FOUND - no {described('exchange', 'missing')}", method):
        channel.call(method)


def test_an_exchange_with_bindings_is_in_use(client, channel, described):
    exchange = client.exchange()
    client.bound_queue(exchange)
    with refused(406, f"{described('exchange', exchange)} in use", Exchange.Delete):
        channel.call(Exchange.Delete(exchange=exchange, if_unused=True))


def test_auto_delete_exchanges_go_with_their_last_binding(client, channel):
    outer, inner = client.exchange(auto_delete=True), client.exchange(auto_delete=True)
    channel.bind_exchange(inner, outer)
    first, second = client.bound_queue(inner), client.bound_queue(inner)
    channel.unbind(first, inner)
    assert client.exists(exchange=inner)
    channel.delete(second)
    assert not client.exists(exchange=inner)
    assert not client.exists(exchange=outer)
