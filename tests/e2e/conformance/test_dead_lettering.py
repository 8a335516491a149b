"""Where dead messages go, and the history that they carry."""

import datetime
import time

import pytest
from pika.spec import Basic, Queue

from harness import becomes

from .amqp import texts


def history(message):
    return [
        (entry["queue"], entry["reason"], entry["count"]) for entry in message.headers["x-death"]
    ]


def test_a_rejected_message_records_where_it_came_from(client, channel, queue_kind):
    source, graveyard = client.exchange(), client.exchange()
    queue, dead = queue_kind.declare(dead_letter_exchange=graveyard), queue_kind.declare()
    channel.bind(queue, source, "key")
    channel.bind(dead, graveyard, "key")
    channel.publish("key", "poison", exchange=source, headers={"kept": 1}, message_id="m1")
    queue_kind.midway()
    channel.reject(channel.get(queue))

    message = channel.await_message(dead)
    assert (message.exchange, message.routing_key, message.text) == (graveyard, "key", "poison")
    assert (message.properties.message_id, message.properties.delivery_mode) == ("m1", 2)
    (death,) = message.headers["x-death"]
    assert abs(death.pop("time") - datetime.datetime.utcnow()) < datetime.timedelta(minutes=5)
    assert death == {
        "count": 1,
        "reason": "rejected",
        "queue": queue,
        "exchange": source,
        "routing-keys": ["key"],
    }
    first = [message.headers[f"x-first-death-{part}"] for part in ("queue", "reason", "exchange")]
    assert first == [queue, "rejected", source]
    assert message.headers["kept"] == 1
    assert not message.redelivered
    assert channel.get(queue) is None


@pytest.mark.threads
def test_a_nack_of_many_dead_letters_them_in_order(channel, queue_kind):
    queue, dead = queue_kind.declare_with_dead_letters()
    bodies = [str(number) for number in range(50)]
    channel.publish(queue, *bodies)
    channel.consume(queue)
    last = channel.take(50)[-1]
    queue_kind.midway_while_holding()
    channel.send(Basic.Nack(last.delivery_tag, multiple=True, requeue=False))
    channel.consume(dead)
    assert texts(channel.take(50)) == bodies


def test_the_expiration_is_moved_into_the_history(channel, queue_kind):
    queue, dead = queue_kind.declare_with_dead_letters()
    queue_kind.midway()
    channel.publish(queue, "late", expiration="20")
    message = channel.await_message(dead)
    assert history(message) == [(queue, "expired", 1)]
    assert message.headers["x-death"][0]["original-expiration"] == "20"
    assert message.properties.expiration is None


def test_a_retry_loop_counts_its_rounds(client, channel, queue_kind):
    exchange = client.exchange()
    work = queue_kind.declare(dead_letter_exchange=exchange, dead_letter_routing_key="wait")
    wait = queue_kind.declare(
        dead_letter_exchange=exchange, dead_letter_routing_key="work", message_ttl=10
    )
    channel.bind(work, exchange, "work")
    channel.bind(wait, exchange, "wait")
    channel.publish(work, "retried", headers={"trace": {"ids": [1, 2]}})
    queue_kind.midway()
    channel.consume(work)
    for _ in range(3):
        channel.reject(channel.delivery())
    message = channel.delivery()
    assert history(message) == [(wait, "expired", 3), (work, "rejected", 3)]
    assert message.headers["x-first-death-queue"] == work
    assert message.headers["trace"] == {"ids": [1, 2]}


@pytest.mark.since("3.13", "there are no x-last-death headers")
def test_the_last_death_is_named(client, channel, queue):
    second = client.queue(dead_letter_exchange="", dead_letter_routing_key=queue, message_ttl=0)
    first = client.queue(dead_letter_exchange="", dead_letter_routing_key=second, max_length=0)
    channel.publish(first, "twice")
    headers = channel.await_message(queue).headers
    assert (headers["x-first-death-queue"], headers["x-first-death-reason"]) == (first, "maxlen")
    assert (headers["x-last-death-queue"], headers["x-last-death-reason"]) == (second, "expired")


def test_counting_goes_on_from_a_republished_history(client, channel):
    dead = client.queue()
    queue = client.queue(dead_letter_exchange="", dead_letter_routing_key=dead)
    headers = None
    for count in (1, 2, 3):
        channel.publish(queue, "again", headers=headers)
        channel.reject(channel.get(queue))
        message = channel.await_message(dead, no_ack=True)
        assert history(message) == [(queue, "rejected", count)]
        headers = message.headers


def test_the_clock_restarts_in_the_next_queue(client, channel, queue):
    second = client.queue(dead_letter_exchange="", dead_letter_routing_key=queue, message_ttl=100)
    first = client.queue(dead_letter_exchange="", dead_letter_routing_key=second, message_ttl=100)
    began = time.monotonic()
    channel.publish(first, "slow")
    channel.await_message(queue)
    assert time.monotonic() - began > 0.19


def test_a_cycle_without_a_rejection_is_broken(client, channel, queue_kind):
    exchange = client.exchange("fanout")
    looping = queue_kind.declare(dead_letter_exchange=exchange, message_ttl=1)
    witness = queue_kind.declare()
    channel.bind(looping, exchange)
    channel.bind(witness, exchange)
    queue_kind.midway()
    channel.consume(witness, no_ack=True)
    for body in "abc":
        channel.publish(looping, body)
        assert channel.delivery().text == body
    assert channel.extra_deliveries(witness) == []


def test_a_new_routing_key_replaces_cc(client, channel):
    dead, copied = client.queue(), client.queue()
    queue = client.queue(dead_letter_exchange="", dead_letter_routing_key=dead)
    channel.publish(queue, "memo", headers={"CC": [copied]})
    channel.reject(channel.get(queue))
    message = channel.await_message(dead)
    assert message.headers["x-death"][0]["routing-keys"] == [queue, copied]
    assert channel.depth(copied) == 1


def test_without_a_new_key_all_the_old_keys_route(client, channel):
    source, graveyard = client.exchange(), client.exchange()
    queue = client.queue(dead_letter_exchange=graveyard, message_ttl=0)
    channel.bind(queue, source, "to")
    targets = [client.bound_queue(graveyard, key) for key in ("to", "cc", "bcc")]
    channel.publish("to", "memo", exchange=source, headers={"CC": ["cc"], "BCC": ["bcc"]})
    for target in targets:
        assert "BCC" not in channel.await_message(target).headers


def test_a_missing_dead_letter_exchange_drops_the_message(channel, queue_kind):
    queue = queue_kind.declare(dead_letter_exchange="missing", message_ttl=1)
    channel.publish(queue, "dropped")
    queue_kind.midway()
    becomes(lambda: channel.depth(queue), 0)


def test_purged_and_deleted_messages_are_not_dead_lettered(client, channel):
    dead = client.queue()
    queue = client.queue(dead_letter_exchange="", dead_letter_routing_key=dead)
    channel.publish(queue, "purged")
    channel.call(Queue.Purge(queue=queue))
    channel.publish(queue, "rejected", "deleted")
    channel.reject(channel.get(queue))
    assert channel.await_message(dead).text == "rejected"
    assert channel.delete(queue) == 1
    assert channel.drain(dead) == []


@pytest.mark.parametrize("junk", ["text", [1, "two"], [{"count": "many"}]], ids=str)
@pytest.mark.warren_only("some of these crash RabbitMQ's queue")
def test_a_malformed_history_does_not_stop_the_message(client, channel, queue, junk):
    source = client.queue(dead_letter_exchange="", dead_letter_routing_key=queue, message_ttl=0)
    channel.publish(source, "odd", headers={"x-death": junk})
    assert channel.await_message(queue).headers["x-death"][0]["queue"] == source
