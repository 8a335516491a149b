"""Which queues get a message."""

import collections
import random

import pytest
from pika.spec import Basic, Exchange, Queue

from .amqp import refused


def topic_matches(pattern, words):
    """The specification's rule, with no thought for speed."""
    if not pattern:
        return not words
    if pattern[0] == "#":
        return any(topic_matches(pattern[1:], words[skip:]) for skip in range(len(words) + 1))
    return bool(words) and pattern[0] in ("*", words[0]) and topic_matches(pattern[1:], words[1:])


def test_a_direct_exchange_needs_the_same_key(client, channel):
    exchange = client.exchange("direct")
    queues = [client.bound_queue(exchange, key) for key in ("red", "red", "*", "")]
    for key in ("red", "Red", ""):
        channel.publish(key, f"<{key}>", exchange=exchange)
    assert [channel.drain(queue) for queue in queues] == [["<red>"], ["<red>"], [], ["<>"]]


def test_a_fanout_exchange_gives_each_queue_one_copy(client, channel):
    exchange = client.exchange("fanout")
    queues = [client.bound_queue(exchange, key) for key in "ab"]
    channel.bind(queues[0], exchange, "again")
    channel.publish("any", "all", exchange=exchange)
    assert [channel.drain(queue) for queue in queues] == [["all"], ["all"]]


def test_a_binding_is_identified_by_its_key_and_arguments(client, channel):
    exchange = client.exchange()
    queue = client.bound_queue(exchange, "key", {"a": 1, "b": 2})
    channel.bind(queue, exchange, "key", {"a": 1, "b": 2})
    channel.unbind(queue, exchange, "key")
    channel.publish("key", "bound", exchange=exchange)
    channel.unbind(queue, exchange, "key", {"b": 2, "a": 1})
    channel.publish("key", "unbound", exchange=exchange)
    assert channel.drain(queue) == ["bound"]


@pytest.mark.parametrize(
    "pattern, taken, left",
    [
        ("a.*.c.#", ["a.b.c", "a.b.c.d.e", "a..c"], ["a.c", "a.b.b.c"]),
        ("#", ["", "a", "a.b", "."], []),
        ("*", ["a"], ["", "a.b", "."]),
        ("", [""], ["a", "."]),
        ("#.a.#.a", ["a.a", "b.a.b.a", "a.a.a"], ["a", "a.a.b"]),
        ("a*.#b", ["a*.#b"], ["ab.b", "a.b"]),
    ],
)
def test_topic_wildcards(client, channel, pattern, taken, left):
    exchange = client.exchange("topic")
    queue = client.bound_queue(exchange, pattern)
    for key in left + taken:
        channel.publish(key, key, exchange=exchange)
    assert channel.drain(queue) == taken


def test_random_topics_route_as_a_naive_matcher_does(client, channel):
    chance = random.Random(18)
    exchange = client.exchange("topic")
    patterns = [chance.choices("ab*#", k=chance.randint(1, 4)) for _ in range(20)]
    queues = [client.bound_queue(exchange, ".".join(pattern)) for pattern in patterns]
    keys = [chance.choices("abc", k=chance.randint(0, 5)) for _ in range(40)]
    for key in map(".".join, keys):
        channel.publish(key, key, exchange=exchange, delivery_mode=1)
    for pattern, queue in zip(patterns, queues):
        expected = [".".join(key) for key in keys if topic_matches(pattern, key)]
        assert channel.drain(queue) == expected, pattern


@pytest.mark.parametrize(
    "binding, taken, left",
    [
        ({"a": 1, "b": "x"}, [{"a": 1, "b": "x", "c": 0}], [{"a": 1}, {"a": 1, "b": "y"}, None]),
        ({"x-match": "any", "a": 1, "b": 2}, [{"a": 1}, {"a": 0, "b": 2}], [{"a": "1"}, None]),
        ({}, [None, {"a": 1}], []),
        ({"x-match": "any"}, [], [None, {"a": 1}]),
        ({"a": {"b": [1, "c"]}}, [{"a": {"b": [1, "c"]}}], [{"a": {"b": [1]}}]),
        ({"a": None}, [{"a": 1}, {"a": None}], [{"b": 1}]),
        ({"x-match": "all", "x-a": 1, "b": 1}, [{"b": 1}], [{"x-a": 1}]),
        ({"x-match": "all-with-x", "x-a": 1, "b": 1}, [{"x-a": 1, "b": 1}], [{"b": 1}]),
        ({"x-match": "any-with-x", "x-a": 1, "b": 1}, [{"x-a": 1}], [{"x-a": 2}]),
    ],
    ids="all any empty empty-any nested presence x-ignored all-with-x any-with-x".split(),
)
def test_headers_matching(client, channel, binding, taken, left):
    exchange = client.exchange("headers")
    queue = client.bound_queue(exchange, "ignored", binding)
    for headers in left + taken:
        channel.publish("", str(headers), exchange=exchange, headers=headers)
    assert channel.drain(queue) == [str(headers) for headers in taken]


def test_an_unknown_x_match_is_refused(channel, queue):
    with refused(406, "Invalid x-match field value", Queue.Bind):
        channel.bind(queue, "amq.headers", "", {"x-match": "most"})


def test_a_graph_of_exchanges_with_a_cycle_gives_each_queue_one_copy(client, channel):
    top, left = client.exchange("fanout"), client.exchange("topic", internal=True)
    right, bottom = client.exchange("direct"), client.exchange("fanout")
    edges = [(top, left, ""), (top, right, ""), (left, bottom, "#"), (right, bottom, "key")]
    for source, destination, key in [*edges, (bottom, top, "")]:
        channel.bind_exchange(destination, source, key)
    queue = client.bound_queue(bottom)
    channel.bind(queue, left, "*")
    channel.publish("key", "once", exchange=top)
    message = channel.get(queue)
    assert (message.exchange, message.routing_key, message.message_count) == (top, "key", 0)


def test_unbinding_or_deleting_an_exchange_cuts_the_path(client, channel):
    source, first, second = (client.exchange("fanout") for _ in range(3))
    queue = client.bound_queue(first)
    channel.bind(queue, second)
    channel.bind_exchange(first, source)
    channel.bind_exchange(second, source)
    channel.call(Exchange.Unbind(destination=first, source=source))
    channel.publish("", "by the second", exchange=source)
    channel.call(Exchange.Delete(exchange=second))
    channel.publish("", "by neither", exchange=source)
    assert channel.drain(queue) == ["by the second"]


def test_an_internal_exchange_takes_no_publish(client, channel):
    exchange = client.exchange(internal=True)
    with refused(403, f"cannot publish to internal exchange '{exchange}'", Basic.Publish):
        channel.publish("", "direct", exchange=exchange)


def test_alternate_exchanges_chain_and_count_as_routing(client, channel):
    last = client.exchange("fanout")
    middle = client.exchange("direct", {"alternate-exchange": last})
    first = client.exchange("direct", {"alternate-exchange": middle})
    queues = [client.bound_queue(*pair) for pair in ((first, "a"), (middle, "b"), (last, ""))]
    for key in "abc":
        channel.publish(key, key, exchange=first, mandatory=True)
    assert [channel.drain(queue) for queue in queues] == [["a"], ["b"], ["c"]]
    assert channel.arrived(Basic.Return) == []


@pytest.mark.parametrize("alternate", ["missing", "itself"])
def test_an_alternate_exchange_that_leads_nowhere_gives_a_return(client, channel, alternate):
    name = client.name()
    target = name if alternate == "itself" else alternate
    channel.declare_exchange(name, arguments={"alternate-exchange": target})
    channel.publish("key", "lost", exchange=name, mandatory=True)
    assert channel.expect(Basic.Return).reply_code == 312


def test_cc_and_bcc_add_keys_and_bcc_is_hidden(client, channel):
    to, copied, blind = queues = [client.queue() for _ in range(3)]
    channel.publish(to, "memo", headers={"CC": [copied, to], "BCC": [blind], "kept": 1})
    for queue in queues:
        message = channel.get(queue)
        assert (message.routing_key, message.message_count) == (to, 0)
        assert message.headers == {"CC": [copied, to], "kept": 1}


@pytest.mark.parametrize("header", ["CC", "BCC"])
def test_cc_has_to_be_an_array(channel, queue, header):
    with refused(406, "unacceptable_type_in_header", Basic.Publish):
        channel.publish(queue, "memo", headers={header: queue})


def test_a_consistent_hash_keeps_each_key_on_one_queue_and_follows_weights(client, channel):
    exchange = client.exchange("x-consistent-hash")
    light, heavy = client.bound_queue(exchange, "1"), client.bound_queue(exchange, "9")
    for key in map(str, range(200)):
        channel.publish(key, key, key, exchange=exchange, delivery_mode=1)
    few, many = (collections.Counter(channel.drain(queue)) for queue in (light, heavy))
    assert {*few.values(), *many.values()} == {2}
    assert len(few) + len(many) == 200
    assert 0 < len(few) < 70


@pytest.mark.parametrize(
    "arguments, properties",
    [
        ({"hash-header": "user"}, lambda value: {"headers": {"user": value}}),
        ({"hash-property": "message_id"}, lambda value: {"message_id": value}),
    ],
    ids=["header", "property"],
)
def test_a_consistent_hash_can_use_another_field(client, channel, arguments, properties):
    exchange = client.exchange("x-consistent-hash", arguments)
    queues = [client.bound_queue(exchange, "10") for _ in range(2)]
    for number in range(120):
        value = str(number % 60)
        channel.publish(str(number), value, exchange=exchange, delivery_mode=1, **properties(value))
    first, second = (set(channel.drain(queue)) for queue in queues)
    assert first and second and not first & second


def test_a_consistent_hash_binding_key_is_a_weight(client, channel, queue):
    with refused(406, "binding key must be an integer", Queue.Bind):
        channel.bind(queue, client.exchange("x-consistent-hash"), "heavy")


def test_the_firehose_shows_publishes_and_deliveries(client, broker):
    vhost = client.vhost()
    broker.ctl("trace_on", "-p", vhost.vhost)
    channel = client.channel(vhost)
    channel.bind(channel.declare("trace").queue, "amq.rabbitmq.trace", "#")
    channel.bind(channel.declare("work").queue, "amq.direct", "key")
    channel.publish("key", "traced", exchange="amq.direct", message_id="m1")
    channel.get("work", no_ack=True)
    channel.consume("trace", no_ack=True)

    published, delivered = channel.take(2)
    assert (published.routing_key, published.text) == ("publish.amq.direct", "traced")
    assert (delivered.routing_key, delivered.text) == ("deliver.work", "traced")
    assert published.headers["exchange_name"] == "amq.direct"
    assert published.headers["routing_keys"] == ["key"]
    assert published.headers["routed_queues"] == ["work"]
    assert published.headers["properties"]["message_id"] == "m1"
    assert published.headers["user"] == vhost.user
    assert delivered.headers["redelivered"] == 0
    broker.ctl("trace_off", "-p", vhost.vhost)
