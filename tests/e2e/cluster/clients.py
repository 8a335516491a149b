"""Clients that publish with confirms and consume, and enter all that happens in a ledger."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import pika
from pika.adapters.select_connection import IOLoop

from harness import PATIENCE_SECONDS, Node

from .ledger import Ledger, Stamp, Witness
from .queues import PERSISTENT

T = TypeVar("T")

TICK_SECONDS = 0.02
UNCONFIRMED_MAX = 200
PREFETCH = 50
# Every client holds some messages unacknowledged, so a fault always finds some held.
HELD = 5


@dataclass
class Pulse:
    """When each queue last answered. A client hands it on to the one that replaces it."""

    gap_seconds_max: float = 0.0
    confirmed_at: dict[str, float] = field(default_factory=dict)
    delivered_at: dict[str, float] = field(default_factory=dict)
    _waiting_since: dict[str, float] = field(default_factory=dict)

    def await_confirm(self, queue: str, now: float) -> None:
        self._waiting_since.setdefault(queue, now)

    def on_confirm(self, queue: str, now: float) -> None:
        self.gap_seconds_max = max(self.gap_seconds_max, now - self._waiting_since.pop(queue, now))
        self.confirmed_at[queue] = now


class Client:
    """One connection, which uses all the queues through one channel."""

    def __init__(
        self, node: Node, queues: Sequence[str], ledger: Ledger, ioloop: IOLoop, pulse: Pulse
    ) -> None:
        self.node = node
        self.witness = Witness(node.name)
        self.pulse = pulse
        self.troubles: list[Any] = []
        self.confirms = 0
        self.deliveries = 0
        self.unconfirmed: dict[int, Stamp] = {}  # By delivery tag.
        self.is_closed = False
        self._ledger = ledger
        self._queue_of = {ledger.open_stream(queue): queue for queue in queues}
        self._streams = itertools.cycle(self._queue_of)
        self._tags = itertools.count(1)
        self._latest: dict[int, Stamp] = {}
        self._returned: set[Stamp | None] = set()
        self._held: deque[int] = deque()
        self._channel: Any = None
        self._connection = pika.SelectConnection(
            node.endpoint.parameters(socket_timeout=None, stack_timeout=None),
            on_open_callback=lambda opened: opened.channel(on_open_callback=self._on_channel),
            on_open_error_callback=self._on_connection_closed,
            on_close_callback=self._on_connection_closed,
            custom_ioloop=ioloop,
        )

    @property
    def is_ready(self) -> bool:
        return bool(self._channel and self._channel.is_open)

    def acknowledge(self, all_but: int) -> None:
        while self.is_ready and len(self._held) > all_but:
            self._channel.basic_ack(self._held.popleft())

    def publish(self, count: int) -> None:
        room = UNCONFIRMED_MAX - len(self.unconfirmed) if self.is_ready else 0
        for stream in itertools.islice(self._streams, min(count, room)):
            queue, stamp = self._queue_of[stream], self._ledger.publish(stream)
            self.unconfirmed[next(self._tags)] = self._latest[stream] = stamp
            self.pulse.await_confirm(queue, time.monotonic())
            self._channel.basic_publish("", queue, stamp.body(), PERSISTENT, mandatory=True)

    def _on_channel(self, channel: Any) -> None:
        channel.add_on_close_callback(lambda _, reason: self._give_up(reason))
        channel.add_on_cancel_callback(lambda frame: self._give_up(frame.method))
        channel.add_on_return_callback(self._on_return)
        channel.confirm_delivery(lambda frame: self._on_answer(frame.method), lambda _: None)
        channel.basic_qos(prefetch_count=PREFETCH)

        def begin(_: object) -> None:
            self._channel = channel

        for queue in self._queue_of.values():
            channel.basic_consume(queue, self._on_delivery, consumer_tag=queue, callback=begin)

    def _on_answer(self, method: Any) -> None:
        last = method.delivery_tag
        tags = [tag for tag in self.unconfirmed if tag == last or (method.multiple and tag < last)]
        stamps = [self.unconfirmed.pop(tag) for tag in tags]
        if not isinstance(method, pika.spec.Basic.Ack) or last not in tags:
            return self._upset(method)
        now = time.monotonic()
        for stamp in stamps:
            if stamp not in self._returned:
                self._on_confirm(stamp, now)

    def _on_confirm(self, stamp: Stamp, now: float) -> None:
        self.confirms += 1
        self._ledger.confirm(stamp)
        self.pulse.on_confirm(self._queue_of[stamp.stream], now)
        if stamp != self._latest[stamp.stream]:
            self.pulse.await_confirm(self._queue_of[stamp.stream], now)

    def _on_return(self, _channel: object, method: Any, _properties: object, body: bytes) -> None:
        self._returned.add(self._ledger.identify(body))
        self._upset(method)

    def _on_delivery(self, _channel: object, method: Any, _properties: object, body: bytes) -> None:
        self.deliveries += 1
        self._held.append(method.delivery_tag)
        self.pulse.delivered_at[method.consumer_tag] = time.monotonic()
        self._ledger.deliver(self.witness, method.consumer_tag, body, method.redelivered)

    def _upset(self, trouble: object) -> None:
        self.troubles.append(trouble)
        self._ledger.upset(self.witness, trouble)

    def _give_up(self, trouble: object) -> None:
        if self._connection.is_open:
            self._upset(trouble)
            self.witness.disturbed = True  # What it holds goes back to the queues.
            self._connection.close()

    def _on_connection_closed(self, _: object, reason: object) -> None:
        self._upset(reason)
        self.witness.disturbed = self.is_closed = True
        for queue in self._queue_of.values():
            self.pulse.await_confirm(queue, time.monotonic())


class Clients:
    """A context manager for the one thread that runs the clients and keeps their ledger."""

    def __init__(self, queues: Sequence[str], publishes_per_second: float) -> None:
        self.publishing = True
        self.acknowledging = True
        self.ledger = Ledger()
        self._queues = queues
        self._clients: list[Client] = []
        self._publishes_per_tick = publishes_per_second * TICK_SECONDS
        self._publishes_due = 0.0
        self._ioloop = IOLoop()
        self._ioloop.call_later(0, self._tick)
        self._thread = threading.Thread(target=self._ioloop.start, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ioloop.add_callback_threadsafe(self._ioloop.stop)
        self._thread.join()
        self._ioloop.close()

    def findings(self, drained: bool) -> dict[str, list[object]]:
        return self._on_thread(lambda: self.ledger.findings(drained))

    def _new_client(self, node: Node, pulse: Pulse) -> Client:
        return Client(node, self._queues, self.ledger, self._ioloop, pulse)

    def _tick(self) -> None:
        self._ioloop.call_later(TICK_SECONDS, self._tick)
        count, self._publishes_due = divmod(self._publishes_due + self._publishes_per_tick, 1)
        for client in self._clients:
            if self.acknowledging:
                client.acknowledge(all_but=HELD if self.publishing else 0)
            if self.publishing:
                client.publish(int(count))

    def _on_thread(self, function: Callable[[], T]) -> T:
        result: Future[T] = Future()
        self._ioloop.add_callback_threadsafe(lambda: result.set_result(function()))
        return result.result(PATIENCE_SECONDS)
