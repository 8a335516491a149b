"""A client on every node that reconnects, as applications do."""

import time
from collections.abc import Collection, Sequence

from cluster.clients import Client, Clients, Pulse
from cluster.ledger import Witness
from harness import Node, eventually

RECONNECT_SECONDS = 0.1


class Applications(Clients):
    def __init__(self, nodes: Sequence[Node], queues: Sequence[str], rate: float) -> None:
        super().__init__(queues, rate)
        self._excused: Collection[Node] = ()
        self._clients = [self._new_client(node, Pulse()) for node in nodes]
        self._ioloop.call_later(0, self._reconnect)

    def excuse_only(self, nodes: Collection[Node]) -> None:
        """The clients of these nodes may meet any trouble from now on, and the others none."""

        def assign() -> None:
            self._excused = nodes
            for client in self._clients:
                if client.witness.disturbed and client.is_ready:
                    client.witness = Witness(client.node.name, highest=client.witness.highest)
                client.witness.disturbed |= client.node in nodes

        self._on_thread(assign)

    def await_progress(self) -> None:
        """Waits until every client has had a new confirm and a new delivery from every queue."""
        since = time.monotonic()

        def laggards() -> list[str]:
            return [
                f"no {what} from {queue} on {client.node}"
                for client in self._clients
                for what, times in [
                    ("confirm", client.pulse.confirmed_at),
                    ("delivery", client.pulse.delivered_at),
                ]
                for queue in self._queues
                if times.get(queue, 0) < since or not client.is_ready
            ]

        def progress() -> bool:
            lagging = self._on_thread(laggards)
            assert not lagging, ", ".join(lagging[:10])
            return True

        eventually(progress)

    def stop_publishing(self) -> None:
        self.publishing = False

        def answered() -> bool:
            waiting = self._on_thread(lambda: [c.node for c in self._clients if c.unconfirmed])
            assert not waiting, f"publishes on {waiting} are never answered"
            return True

        eventually(answered)

    def take_gaps(self) -> dict[Node, float]:
        """The longest that each node's client has waited for a queue since the last call."""

        def take(client: Client) -> float:
            gap, client.pulse.gap_seconds_max = client.pulse.gap_seconds_max, 0.0
            return gap

        return self._on_thread(lambda: {client.node: take(client) for client in self._clients})

    def _reconnect(self) -> None:
        self._ioloop.call_later(RECONNECT_SECONDS, self._reconnect)
        for index, client in enumerate(self._clients):
            if client.is_closed:
                self._clients[index] = self._new_client(client.node, client.pulse)
                self._clients[index].witness.disturbed = client.node in self._excused
