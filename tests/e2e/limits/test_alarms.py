"""What goes on during an alarm, on a connection that has published."""

import pytest
from pika.spec import Basic, Connection

from harness import Api, becomes

from .cap import KIB, hang_up, open_channel, push, wire_bytes


@pytest.fixture
def worker(node):
    """A consumer of "work" that holds one of three messages, and whose publish is blocked."""
    channel = open_channel(node).confirming()
    channel.declare("work")
    channel.declare("results")
    channel.publish("work", "1", "2", "3")
    channel.prefetch(1)
    channel.consume("work")
    node.ctl("set_disk_free_limit", "1000000GB")
    becomes(lambda: len(node.ctl.json("cluster_status")["alarms"]), 1)
    channel.send_messages("results", "first")
    channel.connection.expect(Connection.Blocked)
    return channel


def test_acks_pass_blocked_publishes(node, worker):
    for text in "123":
        message = worker.delivery()
        assert message.text == text
        worker.send_messages("results", text)
        worker.ack(message)
    watcher = open_channel(node)
    assert watcher.depth("results") == 0
    node.ctl("set_disk_free_limit", "1MB")
    worker.expect(Basic.Ack)
    becomes(lambda: watcher.depth("results"), 4)
    assert watcher.drain("results") == ["first", "1", "2", "3"]


@pytest.mark.parametrize("flood", [False, True], ids=["heard", "behind a full socket"])
def test_a_blocked_client_that_hangs_up_returns_what_it_held(node, worker, flood):
    worker.delivery()
    if flood:
        push([worker], wire_bytes(worker.frames("results", bytes(64 * KIB))), repeats=1000)
    hang_up([worker])
    watcher = open_channel(node)
    becomes(lambda: watcher.depth("work"), 3)
    assert watcher.depth("results") == 0


def test_an_alarm_on_a_witness_blocks_no_publisher(lab):
    node = lab.start_node(plugins=["rabbitmq_management"])
    witness = lab.start_node()
    witness.ctl("stop_app")
    witness.ctl("join_cluster", node.name, "--witness")
    witness.ctl("start_app")
    witness.ctl("set_disk_free_limit", "1000000GB")
    becomes(lambda: len(node.ctl.json("cluster_status")["alarms"]), 1)
    channel = open_channel(node).confirming()
    channel.declare("work")
    channel.publish("work", "over AMQP")
    message = {"routing_key": "work", "payload": "", "payload_encoding": "string", "properties": {}}
    assert Api(node).post("exchanges/%2F/amq.default/publish", message) == {"routed": True}
