"""Data folders of released formats still open, with all that is in them.

When the format changes, add a folder and keep the old ones. This writes the one that is missing:

    WARREN_MAKE_FOLDER=1 pytest tests/e2e/cluster/test_stored_format.py
"""

import os
import tarfile
from pathlib import Path

import pika
import pytest

from harness import becomes

from .disks import files_with
from .queues import channel_on, drain, fill, numbered

NEWEST = Path(__file__).parent / "data/format-1.tar.xz"
NAME = "rabbit@localhost"
QUEUES = {
    "backlog": {},
    "empty": {"x-message-ttl": 60_000},
    "payments": {"x-queue-type": "quorum"},
    "ranked": {"x-max-priority": 5},
}
FILED, LOGGED = numbered(300, size=200), numbered(20, size=200, start=300)
PROPERTIES = {"delivery_mode": 2, "content_type": "text/plain", "headers": {"region": "north"}}


def add_node(lab, shards):
    node = lab.add_node()
    node.name = NAME
    node.env.update(RABBITMQ_NODENAME=NAME, WARREN_SHARDS=str(shards))
    return node


def define(node):
    node.add_administrator()
    node.ctl("add_vhost", "shop")
    node.ctl("add_user", "clerk", "clerk's password")
    node.ctl("set_user_tags", "clerk", "monitoring")
    node.ctl("set_permissions", "-p", "shop", "clerk", "^a", "^b", "^c")
    node.ctl.set_policy("short", "^backlog$", {"max-length": 1000})
    with channel_on(node) as channel:
        channel.exchange_declare("events", "topic", durable=True)
        for queue, arguments in QUEUES.items():
            channel.queue_declare(queue, durable=True, arguments=arguments)
        channel.queue_bind("ranked", "events", "order.*")


def make_folder(node):
    node.start()
    define(node)
    fill(node, "backlog", FILED)
    node.restart()  # This moves them to a message file.
    fill(node, "backlog", LOGGED)
    fill(node, "payments", [b"returned twice"])
    with channel_on(node) as channel:
        channel.confirm_delivery()
        for _ in range(10):
            channel.basic_ack(channel.basic_get("backlog")[0].delivery_tag)
        for _ in range(2):
            channel.basic_nack(channel.basic_get("payments")[0].delivery_tag)
        for priority in (1, 5, 3):
            properties = pika.BasicProperties(priority=priority, **PROPERTIES)
            channel.basic_publish("events", "order.new", str(priority), properties)
    # A clean stop would leave recovery nothing to replay.
    node.ctl("add_vhost", "last")
    fill(node, "payments", [b"never delivered"])
    node.kill()
    assert [path.suffix for path in files_with(node, FILED[-1])] == [".messages"]
    assert [path.name for path in files_with(node, LOGGED[-1])] == ["wal-0"]
    with tarfile.open(NEWEST, "x:xz") as archive:
        archive.add(node.data / NAME, NAME)


def check_definitions(node):
    table = node.ctl.table
    assert sorted(table("list_vhosts")) == [["/"], ["last"], ["shop"]]
    assert ["clerk", "[monitoring]"] in table("list_users")
    node.ctl("authenticate_user", "clerk", "clerk's password")
    assert table("list_permissions", "-p", "shop") == [["clerk", "^a", "^b", "^c"]]
    assert [row[1:5] for row in table("list_policies")] == [
        ["short", "^backlog$", "all", '{"max-length":1000}']
    ]
    bindings = table("list_bindings", "source_name", "destination_name", "routing_key")
    assert [row for row in bindings if row[0]] == [["events", "ranked", "order.*"]]
    with channel_on(node) as channel:
        # Each would be refused if it differed from what is stored.
        channel.exchange_declare("events", passive=True)
        channel.exchange_declare("events", "topic", durable=True)
        for queue, arguments in QUEUES.items():
            channel.queue_declare(queue, passive=True)
            channel.queue_declare(queue, durable=True, arguments=arguments)


def check_messages(node):
    depths = [["backlog", "310"], ["empty", "0"], ["payments", "2"], ["ranked", "3"]]
    becomes(lambda: sorted(node.ctl.table("list_queues", "name", "messages")), depths)
    assert drain(node, "backlog") == FILED[10:] + LOGGED
    with channel_on(node) as channel:
        for priority in (5, 3, 1):
            method, properties, body = channel.basic_get("ranked")
            assert (method.exchange, method.routing_key) == ("events", "order.new")
            assert properties == pika.BasicProperties(priority=priority, **PROPERTIES)
            assert body == str(priority).encode() and not method.redelivered
        method, properties, body = channel.basic_get("payments")
        assert body == b"returned twice" and method.redelivered
        assert properties.headers["x-delivery-count"] == 2
        assert channel.basic_get("payments")[2] == b"never delivered"


@pytest.mark.parametrize("shards", [2, 3])
def test_a_folder_of_each_format_opens_with_everything_in_it(lab, shards):
    if "WARREN_MAKE_FOLDER" in os.environ and not NEWEST.exists():
        make_folder(add_node(lab, shards=2))
    for path in {NEWEST, *NEWEST.parent.glob("format-*.tar.xz")}:
        node = add_node(lab, shards)
        with tarfile.open(path) as archive:
            archive.extractall(node.data)
        node.start()
        check_definitions(node)
        check_messages(node)
        assert "damage" not in node.log()
        node.stop()
