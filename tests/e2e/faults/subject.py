"""Replicated queues on a cluster of either broker, and whether they are whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness import Cluster, Node, eventually

DECLARES_PER_CHANNEL = 100
# RabbitMQ takes over a minute to notice some partitions, and then restarts nodes.
HEALING_SECONDS_MAX = 180


@dataclass(frozen=True)
class QueueKind:
    copies: int
    policy: Mapping[str, Any] | None = None  # A quorum queue has none.

    @property
    def arguments(self) -> dict[str, str]:
        return {} if self.policy else {"x-queue-type": "quorum"}


QUEUE_KINDS = {
    "mirrored": QueueKind(3, {"ha-mode": "all", "ha-sync-mode": "automatic"}),
    "pair": QueueKind(2, {"ha-mode": "exactly", "ha-params": 2, "ha-sync-mode": "automatic"}),
    "quorum": QueueKind(3),
}


def kind_of(queue: str) -> QueueKind:
    """A queue's name starts with its kind, as in pair.7."""
    return QUEUE_KINDS[queue.partition(".")[0]]


class Subject:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        with cluster[0].connect() as connection:
            properties = connection._impl.server_properties
        self.is_warren = "Warren" in properties["platform"]
        self.name = "Warren" if self.is_warren else f"RabbitMQ {properties['version']}"
        self.has_mirrors = properties["version"].startswith("3.")
        self.queues: list[str] = []
        if self.has_mirrors:
            for name, kind in QUEUE_KINDS.items():
                if kind.policy:
                    cluster.set_policy(name, rf"^{name}\.", kind.policy)

    def declare(self, leader: Node, queues: list[str]) -> None:
        """Many channels declare at once, without waiting, so that the declares share syncs."""
        with leader.connect() as connection:
            for start in range(0, len(queues), DECLARES_PER_CHANNEL):
                channel = connection.channel()._impl
                for name in queues[start : start + DECLARES_PER_CHANNEL]:
                    channel.queue_declare(name, durable=True, arguments=kind_of(name).arguments)
        self.queues += queues

    def controller_leader(self) -> Node:
        """Only Warren has one."""
        name = self.cluster.ctl.json("cluster_status")["leader"]
        assert name, "the controller has no leader"
        return next(node for node in self.cluster if node.name == name)

    def await_whole(self) -> dict[str, Node]:
        """Waits until every node serves and every copy is in sync. Returns the primaries."""

        def whole() -> dict[str, Node]:
            closed = [node for node in self.cluster if not node.endpoint.is_open()]
            assert not closed, f"{closed} do not serve"
            return self._primaries_if_in_sync()

        return eventually(whole, HEALING_SECONDS_MAX)

    def _primaries_if_in_sync(self) -> dict[str, Node]:
        columns = ["name", "pid", "leader", "online"]
        columns += ["synchronised_slave_pids"] if self.has_mirrors else []
        primaries = {}
        for name, pid, leader, online, *mirrors in self.cluster.ctl.table("list_queues", *columns):
            # RabbitMQ says of a quorum queue's members only whether they run.
            is_raft = not self.is_warren and not kind_of(name).policy
            primary, copies = (leader, online) if is_raft else (pid, pid + "".join(mirrors))
            assert len(self.cluster.named_in(copies)) >= kind_of(name).copies, f"{name}: {copies}"
            primaries.update({name: node for node in self.cluster.named_in(primary)})
        missing = [name for name in self.queues if name not in primaries]
        assert not missing, f"{missing[:5]} have no primary"
        return primaries
