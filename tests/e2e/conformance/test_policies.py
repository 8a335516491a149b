"""Settings from policies, applied to queues and exchanges that are in use."""

import pytest

from harness import becomes, eventually

from .amqp import refused


@pytest.mark.parametrize("key", ["max-length", "max-length-bytes"])
def test_a_new_limit_trims_the_queue_until_it_is_cleared(client, channel, queue_kind, key):
    queue = queue_kind.declare()
    channel.publish(queue, *"abc")
    queue_kind.set_policy(queue, {key: 2})
    queue_kind.midway()
    channel.publish(queue, "d")
    becomes(lambda: channel.depth(queue), 2)
    client.clear_policy(queue)
    channel.publish(queue, "e")
    assert channel.drain(queue) == ["c", "d", "e"]


def test_a_policy_sets_expiry_and_dead_lettering(channel, queue_kind):
    queue, dead = queue_kind.declare(), queue_kind.declare()
    policy = {"message-ttl": 10, "dead-letter-exchange": "", "dead-letter-routing-key": dead}
    queue_kind.set_policy(queue, policy)
    queue_kind.midway()
    channel.publish(queue, "brief")
    assert channel.await_message(dead).text == "brief"


def test_a_policy_sets_the_overflow_mode(channel, queue_kind):
    queue = queue_kind.declare(max_length=1)
    channel.publish(queue, "first")
    queue_kind.set_policy(queue, {"overflow": "reject-publish"})
    queue_kind.midway()
    eventually(lambda: channel.offer(queue, "more") == [False])
    assert channel.get(queue).text == "first"


@pytest.mark.since("3.12", "the time-out is the same for all queues")
def test_a_policy_sets_the_consumer_timeout(client, channel, queue):
    client.set_policy(queue, {"consumer-timeout": 100})
    channel.publish(queue, "stuck")
    channel.consume(queue)
    with refused(406, "timed out"):
        channel.reply()


@pytest.mark.parametrize("argument, policy", [(1, 2), (2, 1)])
def test_the_lower_of_two_limits_wins(client, channel, argument, policy):
    queue = client.queue(max_length=argument)
    client.set_policy(queue, {"max-length": policy})
    channel.publish(queue, *"abc")
    assert channel.drain(queue) == ["c"]


def test_an_argument_names_the_dead_letter_exchange_before_a_policy(client, channel):
    chosen, overruled = client.exchange("fanout"), client.exchange("fanout")
    dead = client.bound_queue(chosen)
    queue = client.queue(dead_letter_exchange=chosen, message_ttl=0)
    client.set_policy(queue, {"dead-letter-exchange": overruled})
    channel.publish(queue, "dead")
    assert channel.await_message(dead).exchange == chosen


def test_only_the_matching_policy_of_highest_priority_applies(client, broker):
    vhost = client.vhost()
    for name, pattern, limit, priority, target in (
        ("low", ".*", 1, "1", "all"),
        ("high", r"^(?!amq\.)", 2, "2", "queues"),
        ("not for queues", ".*", 3, "3", "exchanges"),
        ("not matching", "^other$", 4, "4", "all"),
    ):
        flags = ("--priority", priority, "--apply-to", target)
        broker.ctl.set_policy(name, pattern, {"max-length": limit}, *flags, vhost=vhost.vhost)
    channel = client.channel(vhost)
    channel.publish(channel.declare("work").queue, *"abcde")
    assert channel.drain("work") == ["d", "e"]


def test_an_operator_policy_caps_what_users_ask_for(client, broker):
    vhost = client.vhost()
    broker.ctl.set_policy("generous", ".*", {"max-length": 3}, vhost=vhost.vhost)
    broker.ctl("set_operator_policy", "-p", vhost.vhost, "cap", ".*", '{"max-length": 1}')
    channel = client.channel(vhost)
    channel.publish(channel.declare("work").queue, *"abc")
    assert channel.drain("work") == ["c"]


def test_a_policy_sets_an_alternate_exchange(client, channel):
    exchange, alternate = client.exchange(), client.exchange("fanout")
    queue = client.bound_queue(alternate)
    channel.publish("key", "before", exchange=exchange)
    client.set_policy(exchange, {"alternate-exchange": alternate})
    channel.publish("key", "during", exchange=exchange)
    client.clear_policy(exchange)
    channel.publish("key", "after", exchange=exchange)
    assert channel.drain(queue) == ["during"]
