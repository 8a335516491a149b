"""Vhosts, users and permissions."""

import base64
import contextlib
import hashlib
import json
from dataclasses import replace

import pytest
from pika.spec import Basic, Connection, Exchange, Queue

from harness import eventually

from .amqp import Closed, refused

# For each method: the permissions that it needs on the queue "q" and the exchanges "x" and "y".
NEEDS = [
    (Queue.Declare(queue="q"), {"configure": "q"}),
    (Queue.Delete(queue="q"), {"configure": "q"}),
    (Queue.Purge(queue="q"), {"read": "q"}),
    (Queue.Bind(queue="q", exchange="x"), {"write": "q", "read": "x"}),
    (Queue.Unbind(queue="q", exchange="x"), {"write": "q", "read": "x"}),
    (Basic.Get(queue="q"), {"read": "q"}),
    (Basic.Consume(queue="q"), {"read": "q"}),
    (Exchange.Declare(exchange="x", type="direct"), {"configure": "x"}),
    (Exchange.Delete(exchange="x"), {"configure": "x"}),
    (Exchange.Bind(destination="y", source="x"), {"write": "y", "read": "x"}),
    (Exchange.Unbind(destination="y", source="x"), {"write": "y", "read": "x"}),
    (
        Queue.Declare(queue="new", arguments={"x-dead-letter-exchange": "x"}),
        {"configure": "new", "read": "new", "write": "x"},
    ),
    (
        Exchange.Declare(exchange="new", type="direct", arguments={"alternate-exchange": "x"}),
        {"configure": "new", "read": "new", "write": "x"},
    ),
]


@pytest.mark.parametrize("method, needs", NEEDS, ids=lambda value: getattr(value, "NAME", ""))
def test_a_method_needs_exactly_its_permissions(client, broker, method, needs):
    vhost = client.vhost()
    channel = client.channel(vhost)
    channel.declare("q")
    channel.declare_exchange("x")
    channel.declare_exchange("y")

    def channel_without(withheld):
        granted = {kind: f"^{name}$" for kind, name in needs.items() if kind != withheld}
        patterns = (granted.get(kind, "^$") for kind in ("configure", "write", "read"))
        broker.ctl("set_permissions", "-p", vhost.vhost, vhost.user, *patterns)
        return client.channel(vhost)

    for withheld, name in needs.items():
        text = f"'{name}' in vhost '{vhost.vhost}' refused for user '{vhost.user}'"
        with refused(403, text, method):
            channel_without(withheld).call(method)
    channel_without(None).call(method)


def test_the_default_exchange_is_written_to_as_amq_default(client, queue):
    client.channel(client.user(write=r"^amq\.default$")).publish(queue, "allowed")
    with refused(403, "access to exchange 'amq.default'", Basic.Publish):
        client.channel(client.user(write=f"^{queue}$")).publish(queue, "refused")


def test_an_empty_pattern_permits_nothing_but_passive_declares(client, queue):
    channel = client.channel(client.user("", "", ""))
    assert channel.depth(queue) == 0
    with refused(403, "ACCESS_REFUSED"):
        channel.get(queue)


def test_topic_permissions_limit_keys(client, broker, queue):
    user = client.user()
    patterns = (r"^{username}\.", r"^public\.")
    broker.ctl("set_topic_permissions", "-p", user.vhost, user.user, "amq.topic", *patterns)
    channel = client.channel(user)
    channel.publish(f"{user.user}.news", "own", exchange="amq.topic")
    channel.publish("other.news", "not a topic", exchange="amq.direct")
    channel.bind(queue, "amq.topic", "public.#")
    with refused(403, "access to topic 'other.news' in exchange 'amq.topic'", Basic.Publish):
        channel.publish("other.news", "foreign", exchange="amq.topic")
    with refused(403, "access to topic '#' in exchange 'amq.topic'", Queue.Bind):
        client.channel(user).bind(queue, "amq.topic", "#")


def test_vhosts_share_nothing(client, channel, queue):
    other = client.channel(client.vhost())
    other.declare(queue)
    other.publish(queue, "there")
    channel.publish(queue, "here")
    assert (channel.drain(queue), other.drain(queue)) == (["here"], ["there"])


def test_a_vhost_needs_a_permission(client):
    stranger = replace(client.user(), vhost=client.vhost().vhost)
    text = f"access to vhost '{stranger.vhost}' refused for user '{stranger.user}'"
    with refused(530, text, Connection.Open, "connection"):
        client.connect(stranger)


def test_an_impersonator_may_give_any_user_id(client, broker, queue):
    user = client.user()
    broker.ctl("set_user_tags", user.user, "impersonator")
    channel = client.channel(user)
    channel.publish(queue, "on behalf", user_id="someone")
    assert channel.get(queue).properties.user_id == "someone"


def test_a_changed_or_cleared_password_no_longer_logs_in(client, broker):
    user = client.user()
    broker.ctl("change_password", user.user, "new")
    client.connect(replace(user, password="new"))
    with refused(403, closes="connection"):
        client.connect(user)
    broker.ctl("clear_password", user.user)
    with refused(403, closes="connection"):
        client.connect(replace(user, password=""))


@pytest.mark.warren_only("RabbitMQ's channels remember what they were allowed")
def test_a_revoked_permission_reaches_an_open_channel(client, broker, queue):
    user = client.user()
    channel = client.channel(user)
    channel.publish(queue, "allowed")
    broker.ctl("set_permissions", "-p", user.vhost, user.user, "", "", "")
    with refused(403, "ACCESS_REFUSED", Basic.Publish):
        channel.publish(queue, "refused")


@pytest.mark.parametrize("kind", ["user", "vhost"])
def test_deleting_a_user_or_vhost_closes_its_connections(client, broker, kind):
    endpoint = getattr(client, kind)()
    name = getattr(endpoint, kind)
    connection = client.connect(endpoint)
    broker.ctl(f"delete_{kind}", name)
    # Something has to be there for the test's clean-up to delete.
    broker.ctl(f"add_{kind}", name, *(["secret"] if kind == "user" else []))
    with refused(320, "CONNECTION_FORCED", closes="connection"):
        connection.reply()


@pytest.mark.parametrize("algorithm", ["md5", "sha256", "sha512"])
def test_imported_password_hashes_log_in(client, broker, tmp_path, algorithm):
    user = client.user()
    salt = b"\xca\xfe\x00\x01"
    digest = hashlib.new(algorithm, salt + "pässword".encode()).digest()
    record = {
        "name": user.user,
        "password_hash": base64.b64encode(salt + digest).decode(),
        "hashing_algorithm": f"rabbit_password_hashing_{algorithm}",
        "tags": "",
    }
    file = tmp_path / "definitions.json"
    file.write_text(json.dumps({"users": [record]}))
    broker.ctl("import_definitions", str(file))

    def logs_in():
        with contextlib.suppress(Closed):
            return client.connect(replace(user, password="pässword"))

    eventually(logs_in)  # RabbitMQ imports in the background.
