"""The x-delayed-message exchange."""

import time

import pytest
from pika.spec import Exchange

from .amqp import refused, texts

pytestmark = pytest.mark.warren_only("RabbitMQ does not come with the delayed-message plugin")


def delayed_exchange(client, kind="fanout"):
    return client.exchange("x-delayed-message", {"x-delayed-type": kind})


def test_messages_are_released_by_due_time_and_not_early(client, channel):
    exchange = delayed_exchange(client)
    channel.consume(client.bound_queue(exchange))
    began = time.monotonic()
    # In 32 bits, the first delay would come to one millisecond.
    for body, delay in (("in 50 days", (1 << 32) + 1), ("in an hour", 3_600_000), ("soon", 200)):
        channel.publish("", body, exchange=exchange, headers={"x-delay": delay})
    message = channel.delivery()
    assert time.monotonic() - began > 0.19
    assert (message.text, message.exchange) == ("soon", exchange)


@pytest.mark.parametrize("headers", [None, {"x-delay": 0}, {"x-delay": -5}], ids=str)
def test_a_message_without_a_delay_is_routed_at_once(client, channel, headers):
    exchange = delayed_exchange(client)
    queue = client.bound_queue(exchange)
    channel.publish("", "now", exchange=exchange, headers=headers)
    assert channel.drain(queue) == ["now"]


def test_a_message_is_routed_by_the_underlying_type(client, channel):
    exchange = delayed_exchange(client, "topic")
    channel.consume(client.bound_queue(exchange, "orders.*"))
    for key in ("invoices.new", "orders.new"):
        channel.publish(key, key, exchange=exchange, headers={"x-delay": 10})
    message = channel.delivery()
    assert (message.text, message.routing_key) == ("orders.new", "orders.new")


@pytest.mark.parametrize("arguments", [None, {"x-delayed-type": "unheard-of"}], ids=str)
def test_the_underlying_type_has_to_be_known(client, channel, arguments):
    with refused(406, "x-delayed-type", Exchange.Declare):
        channel.declare_exchange(client.name(), "x-delayed-message", arguments)


@pytest.mark.parametrize("queue_kind", ["failover"], indirect=True)
def test_waiting_messages_outlive_the_node_that_took_them(client, broker, channel, queue_kind):
    exchange, queue = client.name(), queue_kind.declare()
    far = client.channel(broker.far)
    far.declare_exchange(exchange, "x-delayed-message", {"x-delayed-type": "fanout"}, durable=True)
    far.bind(queue, exchange)
    far.publish("", "patient", exchange=exchange, headers={"x-delay": 1000})
    broker.cluster[1].kill()
    channel.consume(queue)
    assert texts(channel.take(1)) == ["patient"]
