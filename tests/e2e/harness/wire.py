"""AMQP frames on a bare socket. pika only encodes methods here, so any bytes can be sent."""

import socket
import struct
from typing import Any, NamedTuple

from pika import spec

from .endpoint import Endpoint
from .waiting import PATIENCE_SECONDS

PROTOCOL_HEADER = b"AMQP\x00\x00\x09\x01"
METHOD, HEADER, BODY, HEARTBEAT = 1, 2, 3, 8
FRAME_OVERHEAD_BYTES = 8
_PREFIX = struct.Struct(">BHI")
_END = b"\xce"


class Frame(NamedTuple):
    kind: int
    channel: int
    payload: bytes

    def __bytes__(self) -> bytes:
        return _PREFIX.pack(self.kind, self.channel, len(self.payload)) + self.payload + _END

    def method(self) -> Any:
        assert self.kind == METHOD, f"expected a method, got {self}"
        method = spec.methods[int.from_bytes(self.payload[:4], "big")]()
        method.decode(self.payload, 4)
        return method


def method_frame(channel: int, method: Any) -> Frame:
    return Frame(METHOD, channel, struct.pack(">I", method.INDEX) + b"".join(method.encode()))


def header_frame(channel: int, body_bytes: int, properties: bytes = b"\0\0") -> Frame:
    return Frame(HEADER, channel, struct.pack(">HHQ", spec.Basic.INDEX, 0, body_bytes) + properties)


class Wire:
    """A TCP connection on which nothing has been said yet."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.socket = socket.create_connection((endpoint.host, endpoint.port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self.socket.makefile("rb")

    def __enter__(self) -> "Wire":
        return self

    def __exit__(self, *_: object) -> None:
        self.hang_up()

    def send(self, *pieces: Frame | bytes) -> None:
        self.socket.sendall(b"".join(bytes(piece) for piece in pieces))

    def receive(self) -> Frame:
        """Raises ConnectionError once the broker has hung up."""
        kind, channel, size = _PREFIX.unpack(self._read(_PREFIX.size))
        frame = Frame(kind, channel, self._read(size))
        assert self._read(1) == _END, f"bad end of {frame}"
        return frame

    def read_until_hung_up(self) -> bytes:
        rest = b""
        try:
            while piece := self._reader.read1():
                rest += piece
        except ConnectionResetError:
            pass
        return rest

    def hang_up(self) -> None:
        self._reader.close()
        self.socket.close()

    def _read(self, count: int) -> bytes:
        data = self._reader.read(count)
        if len(data) < count:
            raise ConnectionResetError("the broker hung up")
        return data
