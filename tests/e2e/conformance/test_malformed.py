"""A client that breaks the protocol loses its own connection, with the right code, and no more."""

import contextlib
import random
import socket
import struct

import pytest
from pika.spec import Basic, Channel, Connection, Queue

from harness.wire import (
    BODY,
    HEADER,
    HEARTBEAT,
    METHOD,
    PROTOCOL_HEADER,
    Frame,
    Wire,
    header_frame,
    method_frame,
)

from .amqp import Closed, refused

FRAME_ERROR, SYNTAX_ERROR, COMMAND_INVALID, CHANNEL_ERROR, UNEXPECTED_FRAME = range(501, 506)
NOT_IMPLEMENTED = 540

HANGS_UP = "RabbitMQ hangs up without a code"
CRASHES = "RabbitMQ answers with an internal error"
WAITS = "RabbitMQ waits for more"

PUBLISH = method_frame(1, Basic.Publish(exchange="", routing_key="nowhere"))
QOS = method_frame(1, Basic.Qos())


def sized(data):
    return struct.pack(">I", len(data)) + data


def declare_with_table(table):
    without_table = method_frame(1, Queue.Declare(queue="never")).payload[:-4]
    return Frame(METHOD, 1, without_table + table)


def publish_with_headers(fields):
    return [PUBLISH, header_frame(1, 0, b"\x20\x00" + sized(fields))]


def case(name, code, *frames, differs=None):
    marks = [pytest.mark.warren_only(differs)] if differs else []
    return pytest.param(code, frames, id=name, marks=marks)


CASES = [
    case("bad end marker", FRAME_ERROR, bytes(QOS)[:-1] + b"\0"),
    case("unknown frame type", FRAME_ERROR, Frame(9, 1, b"")),
    case("frame over the limit", FRAME_ERROR, Frame(BODY, 1, bytes(5000))),
    case("frame of 4 GiB", FRAME_ERROR, b"\x01\x00\x01\xff\xff\xff\xff"),
    case("heartbeat on a channel", UNEXPECTED_FRAME, Frame(HEARTBEAT, 1, b"")),
    case("method without ids", FRAME_ERROR, Frame(METHOD, 1, b"\0")),
    case("method cut short", FRAME_ERROR, Frame(METHOD, 1, QOS.payload[:-2])),
    case("method with bytes to spare", FRAME_ERROR, Frame(METHOD, 1, QOS.payload + b"\0")),
    case("table longer than its frame", FRAME_ERROR, declare_with_table(b"\0\0\1\0")),
    case("unknown field type", FRAME_ERROR, declare_with_table(sized(b"\1k?")), differs=HANGS_UP),
    case("field cut short", FRAME_ERROR, declare_with_table(sized(b"\1kI\0")), differs=HANGS_UP),
    case("header cut short", FRAME_ERROR, PUBLISH, Frame(HEADER, 1, b"\0\x3c")),
    case(
        "properties cut short",
        FRAME_ERROR,
        PUBLISH,
        header_frame(1, 0, b"\x80\0\x09a"),
        differs=CRASHES,
    ),
    case("unknown header type", FRAME_ERROR, *publish_with_headers(b"\1k?"), differs=CRASHES),
    case(
        "body beyond its size",
        FRAME_ERROR,
        PUBLISH,
        header_frame(1, 1),
        Frame(BODY, 1, b"ab"),
        differs=WAITS,
    ),
    case("unknown method", COMMAND_INVALID, Frame(METHOD, 1, b"\0\x3c\0\xff"), differs=HANGS_UP),
    case("header without a method", UNEXPECTED_FRAME, header_frame(1, 0)),
    case("body without a method", UNEXPECTED_FRAME, Frame(BODY, 1, b"a")),
    case("body instead of a header", UNEXPECTED_FRAME, PUBLISH, Frame(BODY, 1, b"a")),
    case("method instead of a header", UNEXPECTED_FRAME, PUBLISH, QOS),
    case("method instead of a body", UNEXPECTED_FRAME, PUBLISH, header_frame(1, 1), QOS),
    case("two headers", UNEXPECTED_FRAME, PUBLISH, header_frame(1, 1), header_frame(1, 1)),
    case(
        "header of another class",
        UNEXPECTED_FRAME,
        PUBLISH,
        Frame(HEADER, 1, b"\0\x32" + bytes(12)),
    ),
    case("content on channel 0", UNEXPECTED_FRAME, Frame(BODY, 0, b"a")),
    case("unopened channel", CHANNEL_ERROR, method_frame(2, Basic.Qos())),
    case("channel opened twice", CHANNEL_ERROR, method_frame(1, Channel.Open())),
    case("channel method on channel 0", CHANNEL_ERROR, method_frame(0, Basic.Qos())),
    case("connection opened twice", CHANNEL_ERROR, method_frame(0, Connection.Open())),
    case("connection method on a channel", COMMAND_INVALID, method_frame(1, Connection.Open())),
    case("a broker's method", COMMAND_INVALID, method_frame(1, Basic.QosOk())),
    case("prefetch by size", NOT_IMPLEMENTED, method_frame(1, Basic.Qos(prefetch_size=1))),
    case(
        "immediate publish",
        NOT_IMPLEMENTED,
        method_frame(1, Basic.Publish(exchange="", routing_key="", immediate=True)),
        header_frame(1, 0),
    ),
    case("recover without requeue", NOT_IMPLEMENTED, method_frame(1, Basic.Recover(False))),
]


@pytest.fixture(autouse=True)
def bystander(channel, queue):
    """A consumer that has to be still at work afterwards."""
    channel.consume(queue, no_ack=True)
    yield
    channel.publish(queue, "unharmed")
    assert channel.delivery().text == "unharmed"


@pytest.mark.parametrize("code, frames", CASES)
def test_a_protocol_error_closes_the_connection(client, code, frames):
    channel = client.connect(frame_max=4096).channel(1)
    channel.connection.wire.send(*frames)
    with refused(code, closes="connection"):
        channel.reply()


@pytest.mark.parametrize("greeting", [b"AMQP\0\0\x09\x02", b"AMQP\1\1\0\x0a", b"GET / HT"], ids=str)
def test_another_protocol_is_answered_with_ours(broker, greeting):
    with Wire(broker.near) as wire:
        wire.send(greeting)
        assert wire.read_until_hung_up() == PROTOCOL_HEADER


@pytest.mark.parametrize(
    "method", [Connection.Open(), Connection.TuneOk(), Channel.Open()], ids=lambda m: m.NAME
)
def test_no_step_of_the_handshake_comes_before_login(client, method):
    connection = client.greet()
    with pytest.raises((ConnectionError, Closed)):
        connection.call(method)


def test_frames_may_arrive_a_byte_at_a_time(client):
    channel, queue = client.channel(), client.queue()
    for byte in b"".join(map(bytes, channel.frames(queue, "slow", headers={"a": 1}))):
        channel.connection.wire.send(bytes([byte]))
    channel.expect(Basic.Ack)
    assert channel.drain(queue) == ["slow"]


@pytest.mark.threads
def test_damaged_conversations_harm_nobody_else(client):
    queue = client.queue()
    chance = random.Random(1)
    channels = [client.connect().channel() for _ in range(100)]
    for channel in channels:
        frames = [
            *channel.frames(queue, "body", expiration="100", headers={"a": [1, {"b": "c"}]}),
            method_frame(1, Basic.Consume(queue=queue, arguments={"x-priority": 1})),
            method_frame(1, Basic.Nack(0, multiple=True)),
        ]
        damaged = bytearray(b"".join(map(bytes, frames)))
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        channel.connection.wire.send(damaged)
        with contextlib.suppress(OSError):  # The broker may have hung up first.
            channel.connection.wire.socket.shutdown(socket.SHUT_WR)
    for channel in channels:
        channel.connection.wire.read_until_hung_up()
