"""Each party is stopped in the middle of a queue, and the next run finishes it."""

import signal

import pytest

from conformance.amqp import texts
from harness import becomes

from .tool import assert_complete, depth, finish, numbered, open_channel, read_all

COUNT = 600
WINDOW = 50


def fill(source, arguments=None, **flags):
    channel = open_channel(source)
    channel.declare("orders", arguments, durable=True, **flags)
    channel.publish("orders", *numbered(COUNT))
    return channel


def midway(migrate, *words):
    return migrate.held_midway("--window", str(WINDOW), *words, after_bytes=30_000)


@pytest.mark.parametrize(
    "victim, auto_delete", [("tool", False), ("tool", True), ("source", False), ("target", False)]
)
def test_a_crash_loses_nothing_and_repeats_little(migrate, source, target, victim, auto_delete):
    fill(source, auto_delete=auto_delete)
    with midway(migrate) as (process, valve):
        if victim != "tool":
            node = source if victim == "source" else target
            node.kill()
            valve.open()
            assert "Run it again" in finish(process, 2)
            node.start()
    held = ("list_queues", "messages_unacknowledged", "consumers")
    becomes(lambda: source.ctl.table(*held), [["0", "0"]])
    assert 0 < depth(target, "orders") < COUNT

    migrate()

    # A source that is killed also forgets the acks that it has not written yet.
    assert_complete(read_all(target, "orders"), COUNT, COUNT if victim == "source" else WINDOW)
    assert depth(source, "orders") == 0


def test_an_interrupt_repeats_nothing_and_spends_no_delivery(migrate, source, target):
    fill(source, {"x-queue-type": "quorum", "x-delivery-limit": 0})
    with midway(migrate, "--despite-delivery-limits") as (process, valve):
        process.send_signal(signal.SIGINT)
        valve.open()
        assert "Interrupted" in finish(process, 1)
    assert depth(source, "orders") > 0

    migrate("--despite-delivery-limits")

    messages = read_all(target, "orders")
    assert texts(messages) == numbered(COUNT)
    assert not any(message.redelivered for message in messages)


def test_what_warren_refuses_stays_at_the_source(migrate, source, target):
    fill(source, {"x-max-length": COUNT, "x-overflow": "reject-publish"})
    with midway(migrate) as (process, valve):
        accepted = sum(open_channel(target).offer("orders", *["other"] * COUNT))
        valve.open()
        assert "Warren refused a message" in finish(process, 1)
    moved = [text for text in texts(read_all(target, "orders")) if text != "other"]
    assert len(moved) == COUNT - accepted
    assert moved + texts(read_all(source, "orders")) == numbered(COUNT)


def test_messages_that_come_or_go_meanwhile_are_noticed(migrate, source, target):
    channel = fill(source)
    channel.declare("late", durable=True)
    with midway(migrate) as (process, valve):
        taken = channel.drain("orders")
        channel.publish("late", "straggler")
        valve.open()
        finish(process, 0)
    assert sorted(texts(read_all(target, "orders")) + taken) == numbered(COUNT)
    assert texts(read_all(target, "late")) == ["straggler"]


def test_an_alarm_at_the_target_is_shown_and_waited_out(migrate, source, target):
    fill(source)
    target.ctl("set_disk_free_limit", "1000000GB")
    becomes(lambda: bool(target.ctl.json("status")["alarms"]), True)
    process = migrate.start()
    assert any("blocked by an alarm" in line for line in process.stdout)
    target.ctl("set_disk_free_limit", "1MB")
    finish(process, 0)
    assert texts(read_all(target, "orders")) == numbered(COUNT)
