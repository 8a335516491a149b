"""The broker under test, and one test's use of it."""

import contextlib
import secrets
from dataclasses import replace

import pytest
from pika.spec import Exchange, Queue

from harness.control import parse_version

from .amqp import Closed, Connection, x_arguments


class Broker:
    """Clients connect `near`. What a broker given by its address lacks makes a test skip."""

    def __init__(self, endpoints, ctl=None, cluster=None):
        self.near = endpoints[0]
        self.has_far_node = len(endpoints) > 1
        self._endpoints = endpoints
        self._mirrored_prefixes = set()
        self._ctl = ctl
        self._cluster = cluster
        connection = Connection(self.near).open()
        properties = connection.start.server_properties
        connection.close()
        self.is_warren = "Warren" in properties["platform"]
        self.version = parse_version(properties["version"])

    @property
    def far(self):
        if not self.has_far_node:
            pytest.skip("needs a second node: repeat --url")
        return self._endpoints[1]

    @property
    def ctl(self):
        return self._ctl or pytest.skip("needs rabbitmqctl: give --ctl")

    @property
    def cluster(self):
        return self._cluster or pytest.skip("needs to kill nodes, which --url rules out")

    def mirror_queues_named(self, prefix, policy):
        if prefix not in self._mirrored_prefixes:
            self.ctl.set_policy(prefix, f"^{prefix}", policy, vhost=self.near.vhost)
            self._mirrored_prefixes.add(prefix)

    def revive(self):
        """Keeps a node that one test left down from failing those that follow."""
        if self._cluster:
            self._cluster.start()


class Client(contextlib.ExitStack):
    """Makes connections and uniquely named things, and removes them at the end."""

    def __init__(self, broker):
        super().__init__()
        self.broker = broker
        self._connections = []
        self._names = []
        self._policies = set()
        self._channel = self.channel()

    def __exit__(self, *failure):
        for connection in self._connections:
            connection.wire.hang_up()
        self.callback(self._delete_named)
        self.callback(self.broker.revive)
        return super().__exit__(*failure)

    def greet(self, endpoint=None, **changes):
        """A connection that has only received connection.start."""
        self._connections.append(Connection(replace(endpoint or self.broker.near, **changes)))
        return self._connections[-1]

    def connect(self, endpoint=None, **tuning):
        return self.greet(endpoint).open(**tuning)

    def channel(self, endpoint=None, **tuning):
        """A channel in confirm mode, on a connection of its own."""
        return self.connect(endpoint, **tuning).channel().confirming()

    def name(self, prefix="test."):
        """A queue or exchange that gets this name is deleted at the end."""
        self._names.append(prefix + secrets.token_hex(6))
        return self._names[-1]

    def queue(self, **options):
        """A durable queue on the near node. `message_ttl=5` means x-message-ttl."""
        return self._channel.declare(self.name(), x_arguments(options), durable=True).queue

    def exchange(self, kind="direct", arguments=None, **flags):
        name = self.name()
        self._channel.declare_exchange(name, kind, arguments, **{"durable": True, **flags})
        return name

    def bound_queue(self, exchange, key="", arguments=None):
        queue = self.queue()
        self._channel.bind(queue, exchange, key, arguments)
        return queue

    def exists(self, queue=None, exchange=None):
        channel = self._channel.connection.channel()
        try:
            if queue:
                channel.declare(queue, passive=True)
            else:
                channel.declare_exchange(exchange, passive=True)
        except Closed as closed:
            assert closed.code in (404, 405), closed.text
            return closed.code == 405
        channel.close()
        return True

    def set_policy(self, target, definition, *flags):
        """Sets a policy on one queue or exchange, named after it."""
        vhost = self.broker.near.vhost
        self.broker.ctl.set_policy(target, f"^{target}$", definition, *flags, vhost=vhost)
        self._policies.add(target)

    def clear_policy(self, target):
        self.broker.ctl("clear_policy", "-p", self.broker.near.vhost, target)
        self._policies.remove(target)

    def vhost(self):
        """The near endpoint of a new vhost."""
        name = "test-" + secrets.token_hex(6)
        self.broker.ctl("add_vhost", name)
        self.callback(self.broker.ctl, "delete_vhost", name)
        self.broker.ctl.permit_all(self.broker.near.user, name)
        return replace(self.broker.near, vhost=name)

    def user(self, configure=".*", write=".*", read=".*"):
        """The near endpoint for a new user."""
        endpoint = replace(self.broker.near, user="test-" + secrets.token_hex(6), password="secret")
        self.broker.ctl("add_user", endpoint.user, endpoint.password)
        self.callback(self.broker.ctl, "delete_user", endpoint.user)
        permissions = (configure, write, read)
        self.broker.ctl("set_permissions", "-p", endpoint.vhost, endpoint.user, *permissions)
        return endpoint

    def _delete_named(self):
        connection = Connection(self.broker.near).open()
        channel = connection.channel()
        for name in self._names:
            try:
                channel.call(Exchange.Delete(exchange=name))
                channel.call(Queue.Delete(queue=name))
            except Closed as closed:
                assert closed.code == 405, closed.text  # Exclusive, and about to go anyway.
                channel = connection.channel()
        connection.close()
        for target in list(self._policies):
            self.clear_policy(target)
