"""Clients that publish to a queue and consume from it while a test breaks things."""

import threading
from collections import deque
from concurrent.futures import Future

import pika
from pika.adapters.select_connection import IOLoop

from harness import PATIENCE_SECONDS, becomes, eventually

from .ledger import Delivery, Ledger, Stamp
from .queues import PERSISTENT, depth

# About 500 messages a second from each client: enough to be caught in flight, and cheap.
TICK_SECONDS = 0.02
PUBLISHES_PER_TICK = 10
UNCONFIRMED_MAX = 200
PREFETCH = 50
# Every consumer holds some messages unacknowledged, so a fault always finds some held.
HELD = 5


class Client:
    """One connection that publishes with confirms and consumes. It never reconnects."""

    def __init__(self, number, node, queue, ledger, ioloop):
        self.number = number
        self.node = node
        self.disturbed = False  # Its node was meant to fail, so anything may happen to it.
        self.troubles = []
        self.confirms = 0
        self.deliveries = 0
        self.unconfirmed = set()
        self._queue = queue
        self._ledger = ledger
        self._published = 0
        self._held = deque()
        self._channel = None
        self._connection = pika.SelectConnection(
            node.endpoint.parameters(socket_timeout=None, stack_timeout=None),
            on_open_callback=lambda opened: opened.channel(on_open_callback=self._on_channel),
            on_open_error_callback=self._on_closed,
            on_close_callback=self._on_closed,
            custom_ioloop=ioloop,
        )

    def tick(self, publishing):
        if not (self._channel and self._channel.is_open):
            return
        while len(self._held) > (HELD if publishing else 0):
            self._channel.basic_ack(self._held.popleft())
        room = UNCONFIRMED_MAX - len(self.unconfirmed) if publishing else 0
        for _ in range(min(room, PUBLISHES_PER_TICK)):
            self._published += 1
            self.unconfirmed.add(self._published)
            body = Stamp(self.number, self._published).encode()
            self._channel.basic_publish("", self._queue, body, PERSISTENT, mandatory=True)

    def _on_channel(self, channel):
        channel.add_on_close_callback(self._on_closed)
        channel.add_on_cancel_callback(lambda frame: self.troubles.append(frame.method))
        channel.add_on_return_callback(lambda _, method, *content: self.troubles.append(method))
        channel.confirm_delivery(self._on_confirm, lambda _: None)
        channel.basic_qos(prefetch_count=PREFETCH)

        def begin(_):
            self._channel = channel

        channel.basic_consume(self._queue, self._on_delivery, callback=begin)

    def _on_confirm(self, frame):
        method = frame.method
        settled = {method.delivery_tag}
        if method.multiple:
            settled |= {number for number in self.unconfirmed if number < method.delivery_tag}
        if isinstance(method, pika.spec.Basic.Ack) and settled <= self.unconfirmed:
            self.confirms += len(settled)
            self._ledger.confirmed.update(Stamp(self.number, number) for number in settled)
        else:
            self.troubles.append(method)
        self.unconfirmed -= settled

    def _on_delivery(self, _channel, method, _properties, body):
        self.deliveries += 1
        self._held.append(method.delivery_tag)
        self._ledger.deliveries.append(
            Delivery(Stamp.decode(body), self.number, method.redelivered)
        )

    def _on_closed(self, _, reason):
        self.troubles.append(reason)


class Traffic:
    """A context manager that starts with one client on each node. One thread runs them all."""

    def __init__(self, cluster, queue):
        self._cluster = cluster
        self._queue = queue
        self._ledger = Ledger()
        self._clients = []
        self._publishing = True
        self._ioloop = IOLoop()
        self._ioloop.call_later(0, self._tick)
        self._thread = threading.Thread(target=self._ioloop.start, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.connect(*self._cluster)
        return self

    def __exit__(self, *_):
        self._ioloop.add_callback_threadsafe(self._ioloop.stop)
        self._thread.join()
        self._ioloop.close()

    def connect(self, *nodes):
        def add_clients():
            for node in nodes:
                number = len(self._clients)
                self._clients.append(Client(number, node, self._queue, self._ledger, self._ioloop))

        self._on_thread(add_clients)
        self.await_progress()

    def expect_trouble_on(self, *nodes):
        """Excuses the clients that these nodes have now, and returns them."""
        excused = [client for client in self._undisturbed() if client.node in nodes]
        for client in excused:
            client.disturbed = True
        return excused

    def await_progress(self):
        """Waits until each undisturbed client has had new publishes confirmed, and deliveries."""
        goals = self._on_thread(
            lambda: [
                (client, client.confirms + len(client.unconfirmed), client.deliveries + PREFETCH)
                for client in self._undisturbed()
            ]
        )
        self._await(
            lambda: [c.node for c, sent, got in goals if c.confirms <= sent or c.deliveries <= got]
        )

    def finish(self):
        """Stops publishing, lets the queue drain, and checks every promise."""
        self._publishing = False
        self._await(lambda: [client.node for client in self._undisturbed() if client.unconfirmed])
        becomes(lambda: depth(self._cluster, self._queue), 0)
        assert not self._on_thread(self._troubles)
        undisturbed = {client.number for client in self._undisturbed()}
        assert self._on_thread(lambda: self._ledger.findings(undisturbed)) == {}

    def _await(self, laggards):
        def settled():
            troubles, lagging = self._on_thread(lambda: (self._troubles(), laggards()))
            assert troubles or not lagging, f"the clients of {lagging} are stuck"
            return True

        eventually(settled)
        assert not self._on_thread(self._troubles)

    def _undisturbed(self):
        return [client for client in self._clients if not client.disturbed]

    def _troubles(self):
        return [(c.node, trouble) for c in self._undisturbed() for trouble in c.troubles]

    def _tick(self):
        self._ioloop.call_later(TICK_SECONDS, self._tick)
        for client in self._clients:
            client.tick(self._publishing)

    def _on_thread(self, function):
        result = Future()
        self._ioloop.add_callback_threadsafe(lambda: result.set_result(function()))
        return result.result(PATIENCE_SECONDS)
