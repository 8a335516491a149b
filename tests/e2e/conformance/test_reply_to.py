"""Direct reply-to: replies without a queue."""

import pytest
from pika.spec import Basic

from harness import becomes

from .amqp import Closed, refused

REPLY_TO = "amq.rabbitmq.reply-to"


def ask(requester, responder, queue):
    """Returns the address that the responder is given."""
    requester.consume(REPLY_TO, "replies", no_ack=True)
    requester.publish(queue, "question", reply_to=REPLY_TO)
    return responder.get(queue, no_ack=True).properties.reply_to


def test_the_pseudo_queue_can_be_probed(channel):
    reply = channel.declare(REPLY_TO, passive=True)
    assert (reply.queue, reply.message_count, reply.consumer_count) == (REPLY_TO, 0, 1)


@pytest.mark.threads
@pytest.mark.parametrize("side", ["near", "far"])
def test_a_reply_reaches_its_requester_from_any_node(client, broker, channel, queue, side):
    responder = client.channel(getattr(broker, side))
    address = ask(channel, responder, queue)
    assert address.startswith(REPLY_TO + ".")
    responder.publish(address, "answer", correlation_id="c1")
    reply = channel.delivery()
    assert (reply.consumer_tag, reply.routing_key, reply.text) == ("replies", address, "answer")
    assert reply.properties.correlation_id == "c1"


@pytest.mark.parametrize("side", ["near", "far"])
def test_an_address_exists_only_while_its_requester_does(client, broker, channel, queue, side):
    responder = client.channel(getattr(broker, side))
    address = ask(channel, responder, queue)

    def listeners():
        try:
            return responder.connection.channel().consumer_count(address)
        except Closed as closed:
            assert closed.code == 404
            return 0

    assert listeners() == 1
    channel.close()
    becomes(listeners, 0)
    responder.publish(address, "too late")


def test_replies_cannot_be_acknowledged(channel):
    with refused(406, "reply consumer cannot acknowledge", Basic.Consume):
        channel.consume(REPLY_TO)


def test_a_channel_has_one_reply_consumer(channel):
    channel.cancel(channel.consume(REPLY_TO, no_ack=True))
    channel.consume(REPLY_TO, no_ack=True)
    with refused(406, "reply consumer already set", Basic.Consume):
        channel.consume(REPLY_TO, no_ack=True)


def test_a_request_needs_a_reply_consumer(channel, queue):
    with refused(406, "fast reply consumer does not exist", Basic.Publish):
        channel.publish(queue, "question", reply_to=REPLY_TO)
