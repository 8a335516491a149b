"""Checks what was delivered against what was published and confirmed, in 9 bytes a message."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

_CONFIRMED, _DELIVERED, _DELIVERED_UNMARKED = 1, 2, 4
# A few messages are large, so that faults also fall in the middle of one.
_LARGE_EVERY = 101
_LARGE_BYTES = 20_000


class Stamp(NamedTuple):
    """Names a message. A stream is what one channel publishes to one queue."""

    stream: int
    number: int

    def body(self) -> bytes:
        name = b"%d %d " % self
        return name * (1 if self.number % _LARGE_EVERY else _LARGE_BYTES // len(name))


@dataclass(eq=False)
class Witness:
    """A client, from when it connects or is trusted again until its node is next meant to fail."""

    name: str
    disturbed: bool = False  # Its node was meant to fail, so it may be closed, or lose its acks.
    highest: dict[int, int] = field(default_factory=dict)  # First deliveries, by stream.


@dataclass
class _Stream:
    queue: str
    flags: bytearray = field(default_factory=bytearray)
    holders: list[Witness | None] = field(default_factory=list)


class Ledger:
    def __init__(self) -> None:
        self.confirms = 0
        self.deliveries = 0
        self._streams: list[_Stream] = []
        self._found: dict[str, list[object]] = defaultdict(list)

    def open_stream(self, queue: str) -> int:
        self._streams.append(_Stream(queue))
        return len(self._streams) - 1

    def publish(self, stream: int) -> Stamp:
        self._streams[stream].flags.append(0)
        self._streams[stream].holders.append(None)
        return Stamp(stream, len(self._streams[stream].flags) - 1)

    def confirm(self, stamp: Stamp) -> None:
        self.confirms += 1
        self._streams[stamp.stream].flags[stamp.number] |= _CONFIRMED

    def deliver(self, witness: Witness, queue: str, body: bytes, redelivered: bool) -> None:
        self.deliveries += 1
        stamp = self.identify(body)
        if stamp is None or self._streams[stamp.stream].queue != queue:
            self._found["invented"].append((queue, body[:40]))
            return
        self._streams[stamp.stream].flags[stamp.number] |= _DELIVERED
        if not redelivered:
            self._check_first_delivery(witness, stamp)
        if not witness.disturbed:
            self._check_holder(witness, stamp)

    def upset(self, witness: Witness, trouble: object) -> None:
        """A client was closed, cancelled or nacked, or had a message returned."""
        if not witness.disturbed:
            self._found["survivor upset"].append((witness.name, trouble))

    def identify(self, body: bytes) -> Stamp | None:
        """The published message that has exactly this body."""
        words = body.split(b" ", 2)[:2]
        if len(words) < 2 or not all(word.isdigit() and len(word) < 20 for word in words):
            return None
        stamp = Stamp(*map(int, words))
        published = self._streams[stamp.stream].flags if stamp.stream < len(self._streams) else b""
        return stamp if stamp.number < len(published) and body == stamp.body() else None

    def findings(self, drained: bool) -> dict[str, list[object]]:
        """The broken promises. Only once the queues are drained is a missing message lost."""
        found = {**self._found, "lost": self._undelivered() if drained else []}
        return {name: list(cases) for name, cases in found.items() if cases}

    def _undelivered(self) -> list[object]:
        return [
            Stamp(index, number)
            for index, stream in enumerate(self._streams)
            for number, flags in enumerate(stream.flags)
            if flags == _CONFIRMED
        ]

    def _check_first_delivery(self, witness: Witness, stamp: Stamp) -> None:
        flags = self._streams[stamp.stream].flags
        if flags[stamp.number] & _DELIVERED_UNMARKED:
            self._found["repeated without redelivered"].append(stamp)
        elif stamp.number < witness.highest.get(stamp.stream, 0):
            self._found["reordered"].append(stamp)
        else:
            witness.highest[stamp.stream] = stamp.number
        flags[stamp.number] |= _DELIVERED_UNMARKED

    def _check_holder(self, witness: Witness, stamp: Stamp) -> None:
        """Finds a publish that was stored twice, and an ack that did not count."""
        holders = self._streams[stamp.stream].holders
        earlier = holders[stamp.number]
        if earlier and not earlier.disturbed:
            self._found["repeated although a survivor had it"].append(stamp)
        holders[stamp.number] = witness
