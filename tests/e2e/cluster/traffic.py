"""Clients that publish to a queue and consume from it while a test breaks things."""

from harness import becomes, eventually

from .clients import PREFETCH, Clients, Pulse
from .queues import depth

# From each client: enough to be caught in flight, and cheap.
PUBLISHES_PER_SECOND = 500


class Traffic(Clients):
    """A context manager that starts with one client on each node. They never reconnect."""

    def __init__(self, cluster, queue):
        super().__init__([queue], PUBLISHES_PER_SECOND)
        self._cluster = cluster
        self._queue = queue

    def __enter__(self):
        super().__enter__()
        self.connect(*self._cluster)
        return self

    def connect(self, *nodes):
        self._on_thread(lambda: self._clients.extend(self._new_client(n, Pulse()) for n in nodes))
        self.await_progress()

    def expect_trouble_on(self, *nodes):
        """Excuses the clients that these nodes have now, and returns them."""
        excused = [client for client in self._undisturbed() if client.node in nodes]
        for client in excused:
            client.witness.disturbed = True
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
        self.publishing = False
        self._await(lambda: [client.node for client in self._undisturbed() if client.unconfirmed])
        becomes(lambda: depth(self._cluster, self._queue), 0)
        findings = self.findings(drained=True)
        assert not findings, findings

    def _await(self, laggards):
        def settled():
            lagging = self._on_thread(laggards)
            assert not lagging or self.findings(drained=False), f"clients on {lagging} are stuck"
            return True

        eventually(settled)
        findings = self.findings(drained=False)
        assert not findings, findings

    def _undisturbed(self):
        return [client for client in self._clients if not client.witness.disturbed]
