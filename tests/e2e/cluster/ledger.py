"""Checks what was delivered against what was confirmed."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple


class Stamp(NamedTuple):
    """Names a message. It is also the message's body."""

    publisher: int
    number: int

    def encode(self) -> bytes:
        return f"{self.publisher} {self.number}".encode()

    @staticmethod
    def decode(body: bytes) -> "Stamp":
        return Stamp(*map(int, body.split()))


class Delivery(NamedTuple):
    stamp: Stamp
    consumer: int
    redelivered: bool


@dataclass
class Ledger:
    confirmed: set[Stamp] = field(default_factory=set)
    deliveries: list[Delivery] = field(default_factory=list)

    def findings(self, undisturbed: Collection[int]) -> dict[str, list[Stamp]]:
        """The broken promises. `undisturbed` are the consumers whose node never failed."""
        copies = defaultdict(list)
        for delivery in self.deliveries:
            copies[delivery.stamp].append(delivery)
        found = {
            "lost": sorted(self.confirmed - copies.keys()),
            "reordered": self._reordered(),
            "repeated without redelivered": [
                stamp for stamp, seen in copies.items() if sum(not d.redelivered for d in seen) > 1
            ],
            "repeated although a survivor had it": [
                stamp
                for stamp, seen in copies.items()
                if sum(d.consumer in undisturbed for d in seen) > 1
            ],
        }
        return {name: stamps for name, stamps in found.items() if stamps}

    def _reordered(self) -> list[Stamp]:
        """First deliveries that reached a consumer after a later one from the same publisher."""
        highest: dict[tuple[int, int], int] = defaultdict(int)
        late = []
        for stamp, consumer, redelivered in self.deliveries:
            if redelivered:
                continue
            if stamp.number < highest[consumer, stamp.publisher]:
                late.append(stamp)
            else:
                highest[consumer, stamp.publisher] = stamp.number
        return late
