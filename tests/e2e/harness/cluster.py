"""Nodes that have been joined: where their queues live, and faults between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .control import Control
from .node import Node
from .waiting import eventually


@dataclass(frozen=True)
class Placement:
    primary: Node
    mirrors: frozenset[Node]  # Those in sync. The primary is not among them.


class Cluster:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = list(nodes)
        self._cut_off: set[Node] = set()

    def __getitem__(self, index: int) -> Node:
        return self.nodes[index]

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def others(self, *excluded: Node) -> list[Node]:
        return [node for node in self.nodes if node not in excluded]

    def healthy(self) -> list[Node]:
        """The nodes that are not stopped, paused or cut off."""
        return [node for node in self.others(*self._cut_off) if node.running and not node.paused]

    @property
    def ctl(self) -> Control:
        """The rabbitmqctl of a healthy node."""
        return self.healthy()[0].ctl

    def set_policy(
        self, name: str, pattern: str, definition: Mapping[str, Any], *flags: str, vhost: str = "/"
    ) -> None:
        self.ctl.set_policy(name, pattern, definition, *flags, vhost=vhost)

    # Faults

    def start(self) -> None:
        """Starts all nodes that are down, together."""
        down = [node for node in self.nodes if not node.running]
        for node in down:
            node.launch()
        for node in down:
            node.await_serving()

    def kill(self) -> None:
        """Freezes all nodes before killing any, so that none sees another die."""
        up = [node for node in self.nodes if node.running]
        for node in up:
            node.pause()
        for node in up:
            node.kill()

    def cut_off(self, *minority: Node) -> None:
        """Silently drops all packets between these nodes and the rest. Clients still reach both."""
        rest = self.others(*minority)
        for side, other_side in ((list(minority), rest), (rest, list(minority))):
            for node in side:
                node.host.ignore(other.host for other in other_side)
        self._cut_off.update(minority)

    def heal(self) -> None:
        for node in self.nodes:
            node.host.ignore_nobody()
        self._cut_off.clear()

    # Placement

    def placements(self, vhost: str = "/") -> dict[str, Placement]:
        """By queue name. A queue without a primary is left out."""
        rows = self.ctl.table("list_queues", "-p", vhost, "name", "pid", "synchronised_slave_pids")
        return {
            name: Placement(primary, self.named_in(mirrors))
            for name, pid, mirrors in rows
            for primary in self.named_in(pid)
        }

    def placement(self, queue: str, vhost: str = "/") -> Placement:
        placements = self.placements(vhost)
        assert queue in placements, f"{queue} has no primary"
        return placements[queue]

    def await_in_sync(self, queue: str, vhost: str = "/") -> Placement:
        """Waits until the queue's in-sync replicas are exactly the healthy nodes."""

        def in_sync() -> Placement:
            found = self.placement(queue, vhost)
            assert {found.primary, *found.mirrors} == set(self.healthy()), f"{queue}: {found}"
            return found

        return eventually(in_sync)

    def named_in(self, pids: str) -> frozenset[Node]:
        return frozenset(node for node in self.nodes if node.name in pids)
