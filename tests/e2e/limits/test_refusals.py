"""Input at a stated limit is served, and input past it is refused by name."""

import struct

import pytest
from pika.spec import Connection as ConnectionMethods
from pika.spec import Queue

from conformance.amqp import refused
from harness import wire

from .cap import MIB, is_cut_off_while_trickling, open_channel


@pytest.fixture(scope="module")
def node(make_lab):
    with make_lab() as lab:
        yield lab.start_node("consumer_max_per_channel = 3")


def nested(depth):
    fields = b""
    for _ in range(depth - 1):
        fields = b"\1kF" + struct.pack(">I", len(fields)) + fields
    return struct.pack(">I", len(fields)) + fields


def declare_with(channel, table):
    head = wire.method_frame(1, Queue.Declare(queue="", exclusive=True)).payload[:-4]
    channel.connection.wire.send(wire.Frame(wire.METHOD, 1, head + table))
    channel.reply()


@pytest.mark.parametrize("depth", [65, 15_000])
def test_tables_nest_64_deep(node, depth):
    in_arguments, in_headers = open_channel(node), open_channel(node).confirming()
    declare_with(in_arguments, nested(64))
    with refused(501, closes="connection"):
        declare_with(in_arguments, nested(depth))
    in_headers.publish("nowhere", "", raw_properties=b"\x20\0" + nested(64))
    with refused(501, closes="connection"):
        in_headers.publish("nowhere", "", raw_properties=b"\x20\0" + nested(depth))


def test_headers_and_arguments_fit_in_one_frame(node):
    open_channel(node).confirming().publish("nowhere", "", headers={"k": "x" * 131_000})
    with refused(501, "frame_too_large", closes="connection"):
        open_channel(node).confirming().publish("nowhere", "", headers={"k": "x" * 132_000})
    with refused(501, "frame_too_large", closes="connection"):
        open_channel(node).declare("", {"k": "x" * 132_000})


def test_a_frame_full_of_cc_keys_meets_a_binding_full_of_wildcards(node):
    channel = open_channel(node).confirming()
    queue = channel.declare("", exclusive=True).queue
    channel.bind(queue, "amq.topic", "#.a." * 63 + "b")
    near_miss, match = "a." * 127 + "a", "a." * 127 + "b"
    channel.publish(near_miss, "no", exchange="amq.topic", headers={"CC": [near_miss] * 500})
    channel.publish(near_miss, "yes", exchange="amq.topic", headers={"BCC": [match] * 500})
    assert channel.drain(queue) == ["yes"]


def test_a_headers_binding_has_at_most_256_arguments(node):
    channel = open_channel(node)
    queue = channel.declare("", exclusive=True).queue
    channel.bind(queue, "amq.headers", arguments={str(number): 1 for number in range(256)})
    with refused(406, "has 257 arguments, and the most is 256"):
        channel.bind(queue, "amq.headers", arguments={str(number): 1 for number in range(257)})


def test_consumers_per_channel(node):
    channel = open_channel(node)
    queue = channel.declare("", exclusive=True).queue
    for _ in range(3):
        channel.consume(queue)
    with refused(530, "reached maximum (3) of consumers per channel", closes="connection"):
        channel.consume(queue)


def test_a_pattern_that_backtracks_for_ever_is_no_match(lab):
    node, endless, name = lab.start_node(), "(a+)+$", "a" * 254 + "!"
    node.ctl("set_policy", "endless", endless, '{"max-length": 0}')
    channel = open_channel(node).confirming()
    channel.declare(name)
    channel.publish(name, "kept")
    assert channel.depth(name) == 1

    node.ctl("set_topic_permissions", "tester", "amq.topic", endless, endless)
    with refused(403):
        channel.publish(name, "", exchange="amq.topic")
    node.ctl("set_permissions", "tester", endless, endless, endless)
    with refused(403):
        open_channel(node).declare(name)


START_OK = ConnectionMethods.StartOk({"padding": "x" * 4000}, "PLAIN", "\0a\0b")
SLOW_OPENINGS = {
    "amqp": ("", wire.PROTOCOL_HEADER + bytes(wire.method_frame(0, START_OK))),
    "proxy": ("proxy_protocol = true", b"\r\n\r\n\0\r\nQUIT\n\x21\x11\x03\x00" + bytes(768)),
}


@pytest.mark.parametrize("opening", SLOW_OPENINGS)
def test_a_byte_at_a_time_does_not_prolong_the_handshake(lab, opening):
    config, data = SLOW_OPENINGS[opening]
    node = lab.start_node(f"handshake_timeout = 500\n{config}")
    assert is_cut_off_while_trickling((node.host.address, 5672), data)


@pytest.mark.parametrize(
    "text, cause",
    [("[" * 100_000, "nested more than 70 deep"), (" " * (32 * MIB + 1), "larger than 32 MiB")],
    ids=["depth", "size"],
)
def test_an_import_is_bounded(node, text, cause):
    file = node.home / "definitions.json"
    file.write_text(text)
    done = node.run("import_definitions", str(file))
    assert done.returncode != 0 and cause in done.stderr


def test_a_configuration_file_is_bounded(lab):
    node = lab.add_node("#" * (MIB + 1))
    node.launch()
    assert node.await_exit() != 0
    assert "rabbitmq.conf is larger than 1 MiB" in node.log()
