"""Runs `warren migrate`, and holds it still at a chosen point."""

import contextlib
import os
import socket
import subprocess
import threading
from dataclasses import replace

from conformance.amqp import Connection
from harness import PATIENCE_SECONDS, eventually


def open_channel(node, vhost="/"):
    return Connection(replace(node.endpoint, vhost=vhost)).open().channel().confirming()


def depth(node, queue, vhost="/"):
    channel = open_channel(node, vhost)
    count = channel.depth(queue)
    channel.connection.close()
    return count


def read_all(node, queue, vhost="/"):
    """Takes every message out of the queue."""
    channel = open_channel(node, vhost)
    count = channel.depth(queue)
    channel.consume(queue, no_ack=True)
    return channel.take(count)


def numbered(count, start=0):
    return [f"{number:0100}" for number in range(start, start + count)]


def assert_complete(messages, count, repeats_max):
    """All are there and first come in order. Repeats are few, and marked."""
    first = {}
    for message in messages:
        assert first.setdefault(int(message.body), message) is message or message.redelivered
    assert list(first) == list(range(count))
    assert len(messages) - count <= repeats_max


class Tool:
    def __init__(self, program, source, target):
        self.program = program
        self.source = source
        self.target = target

    def start(self, *words, source=None, target=None, env=None, stderr=subprocess.STDOUT):
        addresses = ["--from", source or self.source.endpoint.url]
        addresses += ["--to", target or self.target.endpoint.url]
        return subprocess.Popen(
            [self.program, "migrate", *addresses, *words],
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )

    def __call__(self, *words, code=0, **options):
        return finish(self.start(*words, **options), code)

    @contextlib.contextmanager
    def held_midway(self, *words, after_bytes):
        """Yields the process and its valve, once Warren has been sent that much."""
        with Valve(self.target.endpoint, after_bytes) as valve:
            api = f"http://{self.target.endpoint.host}:{self.target.http_port}"
            process = self.start("--to-api", api, *words, target=valve.endpoint.url)
            try:
                eventually(lambda: valve.is_holding or process.poll() is not None)
                assert valve.is_holding, process.communicate()[0]
                yield process, valve
            finally:
                process.kill()
                process.wait()


def finish(process, code):
    output = process.communicate(timeout=2 * PATIENCE_SECONDS)[0]
    assert process.returncode == code, output
    return output


class Valve:
    """A proxy on loopback. It passes so many bytes towards the broker, and the rest once opened."""

    def __init__(self, broker, bytes_allowed):
        self.is_holding = False
        self._broker = (broker.host, broker.port)
        self._bytes_allowed = bytes_allowed
        self._opened = threading.Event()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.endpoint = replace(broker, host="127.0.0.1", port=self._listener.getsockname()[1])
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
        self.open()

    def open(self):
        self._opened.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                broker = socket.create_connection(self._broker)
                self._sockets += [client, broker]
                for way in ((client, broker, True), (broker, client, False)):
                    way[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=way, daemon=True).start()

    def _copy(self, source, sink, is_metered):
        with contextlib.suppress(OSError):
            while piece := source.recv(4096):
                self._bytes_allowed -= len(piece) * is_metered
                if is_metered and self._bytes_allowed < 0:
                    self.is_holding = True
                    self._opened.wait()
                sink.sendall(piece)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
