"""Every node acts on the same definitions, and tells the truth about a queue that is down."""

import contextlib

import pytest
from pika.exceptions import ChannelClosedByBroker, NackError

from harness import eventually

from .queues import PERSISTENT, channel_on, declare, drain, fill


@pytest.mark.threads
def test_a_change_holds_on_every_node_once_it_returns(cluster):
    with contextlib.ExitStack() as stack:
        channels = [stack.enter_context(channel_on(node)) for node in cluster]
        for channel in channels:
            channel.confirm_delivery()
        for step in range(30):
            first, second, third = channels[step % 3 :] + channels[: step % 3]
            name, durable = f"name-{step}", step % 2 == 0
            first.exchange_declare(name, "direct", durable=durable)
            second.queue_declare(name, durable=durable)
            third.queue_bind(name, name, "key")
            first.basic_publish(name, "key", b"bound", mandatory=True)
            second.queue_unbind(name, name, "key")
            third.basic_publish(name, "key", b"unbound")
            assert first.queue_delete(name).method.message_count == 1


def test_a_returning_node_serves_what_was_declared_while_it_was_away(cluster):
    cluster[2].kill()
    declare(cluster[0], "news")
    fill(cluster[1], "news", [b"while you were out"])
    cluster[2].start()
    assert drain(cluster[2], "news") == [b"while you were out"]


def test_an_unmirrored_queue_is_down_with_its_node_and_returns_with_it(cluster):
    declare(cluster[0], "local")
    fill(cluster[1], "local", [b"kept"])
    home = cluster.placement("local").primary
    survivor = cluster.others(home)[0]
    home.kill()

    with channel_on(survivor) as channel:
        channel.confirm_delivery()
        with pytest.raises(NackError):
            channel.basic_publish("", "local", b"refused", PERSISTENT)
        with pytest.raises(ChannelClosedByBroker) as closed:
            channel.queue_declare("local", durable=True)
        assert closed.value.reply_code == 404

    home.start()
    eventually(lambda: "local" in cluster.placements())
    assert drain(survivor, "local") == [b"kept"]
