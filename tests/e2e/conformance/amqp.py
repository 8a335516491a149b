"""A synchronous AMQP client that hides nothing: tests see every method, in the order it came."""

import contextlib
import functools
import itertools
from dataclasses import dataclass

import pytest
from pika.spec import Basic, BasicProperties, Confirm, Exchange, Queue
from pika.spec import Channel as ChannelMethods
from pika.spec import Connection as ConnectionMethods

from harness import eventually, wire

CAPABILITIES = ("authentication_failure_close", "connection.blocked", "consumer_cancel_notify")

# What a broker may send at any time, as opposed to in reply.
UNPROMPTED = (
    Basic.Deliver,
    Basic.Return,
    Basic.Ack,
    Basic.Nack,
    Basic.Cancel,
    ChannelMethods.Close,
    ConnectionMethods.Blocked,
    ConnectionMethods.Unblocked,
)


class Closed(Exception):
    """The broker closed a channel or the connection."""

    def __init__(self, scope, close):
        super().__init__(f"{scope} closed: {close.reply_code} {close.reply_text}")
        self.scope = scope
        self.code = close.reply_code
        self.text = close.reply_text
        self.method_index = close.class_id << 16 | close.method_id


@contextlib.contextmanager
def refused(code, text="", method=None, closes="channel"):
    """Expects a close with this code, whose reason contains `text` and which blames `method`."""
    with pytest.raises(Closed) as caught:
        yield caught
    closed = caught.value
    assert (closed.scope, closed.code) == (closes, code), closed.text
    assert text in closed.text
    if method:
        assert closed.method_index == method.INDEX


@dataclass
class Event:
    """A method from the broker, with its content if it has any. Reads like the method itself."""

    method: object
    raw_properties: bytes = b""
    body: bytes = b""

    def __getattr__(self, name):
        return getattr(self.method, name)

    @functools.cached_property
    def properties(self):
        return BasicProperties().decode(self.raw_properties)

    @property
    def headers(self):
        return self.properties.headers or {}

    @property
    def text(self):
        return self.body.decode()


def texts(messages):
    return [message.text for message in messages]


def x_arguments(options):
    """Spells message_ttl as x-message-ttl."""
    return {"x-" + name.replace("_", "-"): value for name, value in options.items()}


class Mailbox:
    """The events of one channel number that a test has not taken yet."""

    def __init__(self, connection, number):
        self.connection = connection
        self.number = number
        self.events = []

    def send(self, method):
        self.connection.wire.send(wire.method_frame(self.number, method))

    def call(self, method):
        self.send(method)
        return self.reply()

    def reply(self):
        return self._take_first(lambda method: not isinstance(method, UNPROMPTED))

    def expect(self, *kinds):
        return self._take_first(lambda method: isinstance(method, kinds))

    def arrived(self, *kinds):
        """Takes the events of these kinds that are here already."""
        count = sum(isinstance(event.method, kinds) for event in self.events)
        return [self.expect(*kinds) for _ in range(count)]

    def _take_first(self, wanted):
        for index in itertools.count():
            while index == len(self.events):
                self.connection.pump()
            method = self.events[index].method
            if wanted(method):
                return self.events.pop(index)
            if isinstance(method, ChannelMethods.Close):
                del self.events[index]
                self.send(ChannelMethods.CloseOk())
                raise Closed("channel", method)


class Connection(Mailbox):
    """Connected and greeted. `open` takes the remaining steps, or a test takes them one by one."""

    def __init__(self, endpoint):
        super().__init__(self, 0)
        self.endpoint = endpoint
        self.wire = wire.Wire(endpoint)
        self.frame_bytes_max = 4096
        self._mailboxes = {0: self}
        self.wire.send(wire.PROTOCOL_HEADER)
        self.start = self.expect(ConnectionMethods.Start)

    def log_in(self, mechanism="PLAIN", response=None, capabilities=CAPABILITIES):
        """Returns the broker's connection.tune."""
        if response is None:
            response = f"\0{self.endpoint.user}\0{self.endpoint.password}"
        properties = {"capabilities": dict.fromkeys(capabilities, True)}
        return self.call(ConnectionMethods.StartOk(properties, mechanism, response))

    def open(self, channel_max=2047, frame_max=131072, heartbeat=0, **login):
        self.log_in(**login)
        self.frame_bytes_max = frame_max
        self.send(ConnectionMethods.TuneOk(channel_max, frame_max, heartbeat))
        self.call(ConnectionMethods.Open(self.endpoint.vhost))
        return self

    def unopened_channel(self, number):
        self._mailboxes[number] = Channel(self, number)
        return self._mailboxes[number]

    def channel(self, number=None):
        channel = self.unopened_channel(number or max(self._mailboxes) + 1)
        channel.call(ChannelMethods.Open())
        return channel

    def close(self):
        self.call(ConnectionMethods.Close(200, "", 0, 0))
        self.wire.hang_up()

    def pump(self):
        """Reads one method and its content."""
        frame = self._receive()
        event = Event(frame.method())
        if isinstance(event.method, ConnectionMethods.Close):
            with contextlib.suppress(ConnectionError):
                self.send(ConnectionMethods.CloseOk())
            raise Closed("connection", event.method)
        if isinstance(event.method, (Basic.Deliver, Basic.Return, Basic.GetOk)):
            header = self._receive_content(wire.HEADER, frame.channel)
            event.raw_properties = header[12:]
            body = bytearray()
            while len(body) < int.from_bytes(header[4:12], "big"):
                body += self._receive_content(wire.BODY, frame.channel)
            event.body = bytes(body)
        self._mailboxes[frame.channel].events.append(event)

    def _receive(self):
        while (frame := self.wire.receive()).kind == wire.HEARTBEAT:
            pass
        assert len(frame.payload) + wire.FRAME_OVERHEAD_BYTES <= self.frame_bytes_max
        return frame

    def _receive_content(self, kind, channel):
        frame = self._receive()
        assert (frame.kind, frame.channel) == (kind, channel)
        return frame.payload


class Channel(Mailbox):
    def __init__(self, connection, number):
        super().__init__(connection, number)
        self._published = None  # Counted once the channel confirms.

    def close(self):
        self.call(ChannelMethods.Close(200, "", 0, 0))

    def sync(self):
        """A round trip that changes nothing."""
        self.declare_exchange("amq.direct", passive=True)

    # Definitions

    def declare(self, queue, arguments=None, **flags):
        return self.call(Queue.Declare(queue=queue, arguments=arguments, **flags))

    def declare_exchange(self, exchange, kind="direct", arguments=None, **flags):
        self.call(Exchange.Declare(exchange=exchange, type=kind, arguments=arguments, **flags))

    def bind(self, queue, exchange, key="", arguments=None):
        self.call(Queue.Bind(queue=queue, exchange=exchange, routing_key=key, arguments=arguments))

    def unbind(self, queue, exchange, key="", arguments=None):
        self.call(Queue.Unbind(0, queue, exchange, key, arguments))

    def bind_exchange(self, destination, source, key=""):
        self.call(Exchange.Bind(destination=destination, source=source, routing_key=key))

    def delete(self, queue, **conditions):
        return self.call(Queue.Delete(queue=queue, **conditions)).message_count

    def depth(self, queue):
        return self.declare(queue, passive=True).message_count

    def consumer_count(self, queue):
        return self.declare(queue, passive=True).consumer_count

    # Publishing

    def confirming(self):
        self.call(Confirm.Select())
        self._published = 0
        return self

    def frames(self, key, body, exchange="", mandatory=False, raw_properties=None, **properties):
        """The frames of one publish. Messages are persistent unless told otherwise."""
        if isinstance(body, str):
            body = body.encode()
        if raw_properties is None:
            raw_properties = b"".join(
                BasicProperties(**{"delivery_mode": 2, **properties}).encode()
            )
        step = self.connection.frame_bytes_max - wire.FRAME_OVERHEAD_BYTES
        pieces = (body[start : start + step] for start in range(0, len(body), step))
        return [
            wire.method_frame(self.number, Basic.Publish(0, exchange, key, mandatory)),
            wire.header_frame(self.number, len(body), raw_properties),
            *(wire.Frame(wire.BODY, self.number, piece) for piece in pieces),
        ]

    def send_messages(self, key, *bodies, **options):
        frames = (frame for body in bodies for frame in self.frames(key, body, **options))
        self.connection.wire.send(*frames)

    def offer(self, key, *bodies, **options):
        """Publishes, and returns for each message whether it was acked rather than nacked."""
        self.send_messages(key, *bodies, **options)
        tags = range(self._published + 1, self._published + len(bodies) + 1)
        self._published += len(bodies)
        outcomes, unconfirmed = {}, set(tags)
        while unconfirmed:
            confirm = self.expect(Basic.Ack, Basic.Nack)
            last = confirm.delivery_tag
            assert last in unconfirmed, f"{confirm.method} is repeated or premature"
            covered = {tag for tag in unconfirmed if tag <= last} if confirm.multiple else {last}
            outcomes.update(dict.fromkeys(covered, isinstance(confirm.method, Basic.Ack)))
            unconfirmed -= covered
        return [outcomes[tag] for tag in tags]

    def publish(self, key, *bodies, **options):
        assert all(self.offer(key, *bodies, **options)), "nacked"

    # Consuming

    def prefetch(self, count, shared=False):
        self.call(Basic.Qos(prefetch_count=count, global_qos=shared))

    def consume(self, queue, tag="", arguments=None, **flags):
        method = Basic.Consume(queue=queue, consumer_tag=tag, arguments=arguments, **flags)
        return self.call(method).consumer_tag

    def cancel(self, tag):
        self.call(Basic.Cancel(tag))

    def delivery(self):
        return self.expect(Basic.Deliver)

    def take(self, count):
        return [self.delivery() for _ in range(count)]

    def extra_deliveries(self, queue):
        """What has been delivered once the queue has answered twice, so has nothing on its way."""
        self.depth(queue)
        self.depth(queue)
        return self.arrived(Basic.Deliver)

    def get(self, queue, no_ack=False):
        reply = self.call(Basic.Get(queue=queue, no_ack=no_ack))
        return reply if isinstance(reply.method, Basic.GetOk) else None

    def await_message(self, queue, no_ack=False):
        return eventually(lambda: self.get(queue, no_ack))

    def drain(self, queue):
        """Removes what the queue holds, and returns the bodies as text."""
        return texts(iter(lambda: self.get(queue, no_ack=True), None))

    def ack(self, message, multiple=False):
        self.send(Basic.Ack(message.delivery_tag, multiple))

    def reject(self, message):
        self.send(Basic.Reject(message.delivery_tag, requeue=False))

    def requeue(self, message, multiple=False):
        self.send(Basic.Nack(message.delivery_tag, multiple, requeue=True))
