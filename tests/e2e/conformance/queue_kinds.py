"""The kinds of queue on which every queue feature has to behave alike."""

import functools

import pytest

from harness import eventually

from .amqp import x_arguments

MIRROR_EVERYWHERE = {"ha-mode": "all", "ha-sync-mode": "automatic"}


class Plain:
    """Unreplicated, on the client's node."""

    prefix = "plain."
    arguments: dict[str, str] = {}
    policy: dict[str, str] = {}

    def __init__(self, client):
        self.client = client
        self.broker = client.broker
        self.queues = []

    def declare(self, auto_delete=False, **options):
        """A durable queue of this kind. `message_ttl=5` means x-message-ttl."""
        name = self.client.name(self.prefix)
        arguments = {**self.arguments, **x_arguments(options)}
        self._home.declare(name, arguments, durable=True, auto_delete=auto_delete)
        self.queues.append(name)
        return name

    def declare_with_dead_letters(self, **options):
        """Returns a queue, and the queue to which its dead letters go."""
        dead = self.declare()
        return self.declare(dead_letter_exchange="", dead_letter_routing_key=dead, **options), dead

    def set_policy(self, queue, definition):
        self.client.set_policy(queue, {**self.policy, **definition}, "--priority", "1")

    def midway(self):
        """Marks where a failover may happen. Call it once, with no dead letter on its way."""

    def midway_while_holding(self):
        """The same, where the client holds messages that it has not acknowledged."""

    def home_endpoint(self):
        return self.broker.near

    @functools.cached_property
    def _home(self):
        # A queue's primary is on the node through which it was declared.
        return self.client.channel(self.home_endpoint())


class Quorum(Plain):
    """Led from another node than the client's, if there is one."""

    prefix = "quorum."
    arguments = {"x-queue-type": "quorum"}

    def home_endpoint(self):
        return self.broker.far if self.broker.has_far_node else self.broker.near


class Mirrored(Plain):
    """Mirrored by a policy, with its primary on another node than the client's."""

    prefix = "mirrored."
    policy = MIRROR_EVERYWHERE

    def __init__(self, client):
        super().__init__(client)
        self.broker.mirror_queues_named(Mirrored.prefix, Mirrored.policy)

    def home_endpoint(self):
        return self.broker.far


class FailingOver(Mirrored):
    """Mirrored, and the node of its primary is killed midway."""

    def __init__(self, client):
        self.cluster = client.broker.cluster
        super().__init__(client)

    def midway(self):
        victim = self.cluster[1]
        assert self.await_primaries() == {victim}
        victim.kill()
        victim.start()
        assert victim not in self.await_primaries()

    def midway_while_holding(self):
        if not self.broker.is_warren:
            pytest.skip("on failover RabbitMQ takes back what consumers hold")
        self.midway()

    def await_primaries(self):
        """Waits until the test's queues are in sync on every node."""

        def primaries():
            placements = self.cluster.placements()
            for queue in self.queues:
                assert queue in placements and len(placements[queue].mirrors) == 2, queue
            return {placements[queue].primary for queue in self.queues}

        return eventually(primaries)


class QuorumFailingOver(FailingOver):
    prefix = Quorum.prefix
    arguments = Quorum.arguments
    policy = Quorum.policy

    def midway(self):
        if not self.broker.is_warren:
            pytest.skip("RabbitMQ lists no mirrors for a quorum queue")
        super().midway()


KINDS = {
    "plain": Plain,
    "mirrored": Mirrored,
    "quorum": Quorum,
    "failover": FailingOver,
    "quorum-failover": QuorumFailingOver,
}
