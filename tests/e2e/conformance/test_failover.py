"""What a client on a surviving node sees at the very moment of a failover."""

import pytest
from pika.spec import Basic, Queue

from .amqp import texts

pytestmark = [
    pytest.mark.threads,
    pytest.mark.warren_only("RabbitMQ may answer 404, nack or redeliver meanwhile"),
    pytest.mark.parametrize("queue_kind", ["failover", "quorum-failover"], indirect=True),
]


def test_a_queue_that_is_failing_over_is_waited_for(client, channel, queue_kind):
    queue = queue_kind.declare()
    channel.publish(queue, "before")
    others = [client.channel() for _ in range(3)]
    queue_kind.await_primaries()
    queue_kind.cluster[1].kill()
    others[0].send(Queue.Declare(queue=queue, passive=True))
    others[1].send(Queue.Declare(queue=queue, durable=True, arguments=queue_kind.arguments))
    others[2].send(Basic.Get(queue=queue, no_ack=True))
    channel.publish(queue, "during")
    assert [other.reply().NAME for other in others] == 2 * ["Queue.DeclareOk"] + ["Basic.GetOk"]
    assert channel.drain(queue) == ["during"]


def test_publishes_in_flight_arrive_once_and_in_order(client, channel, queue_kind):
    queue = queue_kind.declare()
    bodies = [str(number) for number in range(3000)]
    publisher = client.connect().channel()
    queue_kind.await_primaries()
    publisher.send_messages(queue, *bodies[:2000])
    queue_kind.cluster[1].kill()
    publisher.send_messages(queue, *bodies[2000:])
    channel.consume(queue, no_ack=True)
    assert texts(channel.take(3000)) == bodies
    assert channel.extra_deliveries(queue) == []


def test_no_dead_letter_is_lost_on_its_way(client, channel, queue_kind):
    queue, dead = queue_kind.declare_with_dead_letters()
    missing = {str(number) for number in range(500)}
    channel.publish(queue, *missing)
    tag = channel.consume(queue)
    last = channel.take(500)[-1]
    channel.cancel(tag)
    queue_kind.await_primaries()
    channel.send(Basic.Nack(last.delivery_tag, multiple=True, requeue=False))
    queue_kind.cluster[1].kill()
    channel.consume(dead, no_ack=True)
    while missing:
        missing.discard(channel.delivery().text)
    assert channel.depth(queue) == 0
