"""What clients see of alarms, health checks and shutdown. Each test has a node to itself."""


import re
import secrets
import select
from pathlib import Path

import pytest
from pika.spec import Basic, Queue
from pika.spec import Connection as ConnectionMethods

from harness import USER, becomes, eventually, wire

from .amqp import Connection, refused

ALARMS = {
    "memory": ("set_vm_memory_high_watermark", "0", "0.4"),
    "disk": ("set_disk_free_limit", "1000000GB", "50MB"),
}


@pytest.mark.parametrize("resource", ALARMS)
def test_an_alarm_blocks_publishers_but_not_consumers(node, resource):
    command, alarming, normal = ALARMS[resource]
    consumer = Connection(node.endpoint).open().channel().confirming()
    consumer.declare("work", durable=True)
    consumer.publish("work", "early")
    consumer = Connection(node.endpoint).open().channel()
    told = Connection(node.endpoint).open().channel()
    untold = Connection(node.endpoint).open(capabilities=()).channel().confirming()

    node.ctl(command, alarming)

    def told_of_blocking():
        told.send_messages("nowhere", "probe")
        return select.select([told.connection.wire.socket], [], [], 0.05)[0]

    eventually(told_of_blocking)
    assert told.connection.expect(ConnectionMethods.Blocked).reason == f"low on {resource}"
    untold.send_messages("work", "late")
    consumer.consume("work")
    consumer.ack(consumer.delivery())
    consumer.sync()
    assert not select.select([untold.connection.wire.socket], [], [], 0.2)[0], "it was confirmed"

    node.ctl(command, normal)
    told.connection.expect(ConnectionMethods.Unblocked)
    untold.expect(Basic.Ack)
    assert consumer.delivery().text == "late"
    assert untold.connection.events == []


def test_health_checks_leave_no_log_line_and_no_socket(lab):
    node = lab.start_node("log.console = true")

    def sockets():
        return node.host.run("ss", "--no-header", "--tcp", "state", "close-wait")

    channel = Connection(node.endpoint).open().channel()
    eventually(lambda: USER in node.log())
    log = node.log()
    for _ in range(50):
        assert node.endpoint.is_open()
        channel.sync()
    becomes(sockets, "")
    assert node.log() == log


def test_clients_are_told_of_a_shutdown(node):
    channel = Connection(node.endpoint).open().channel()
    channel.consume(channel.declare("work", durable=True).queue)
    node.stop()
    with refused(320, "CONNECTION_FORCED", closes="connection"):
        channel.reply()


def reply_queue_cycles(channel, count):
    for name in (secrets.token_hex() for _ in range(count)):
        for method in (
            Queue.Declare(queue=name, exclusive=True, auto_delete=True, nowait=True),
            Basic.Consume(queue=name, consumer_tag=name, nowait=True),
            Basic.Cancel(name, nowait=True),
        ):
            yield wire.method_frame(channel.number, method)


@pytest.mark.warren_only("Erlang's memory use follows its garbage collector")
def test_short_lived_reply_queues_leave_no_memory_behind(lab):
    node = lab.add_node()
    node.env["ASAN_OPTIONS"] = "quarantine_size_mb=0"
    node.start()
    node.add_administrator()
    channels = [Connection(node.endpoint).open().channel() for _ in range(20)]

    def resident_kib_after(rounds):
        for _ in range(rounds):
            for channel in channels:
                channel.connection.wire.send(*reply_queue_cycles(channel, 50))
            for channel in channels:
                channel.sync()
        becomes(lambda: node.ctl.table("list_queues", "name"), [])
        status = Path(f"/proc/{node.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])

    warmed_up = resident_kib_after(5)
    assert resident_kib_after(100) - warmed_up < 4096
