"""Every AMQP method, tried by every kind of user."""

import contextlib
import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from pika.spec import Access, Basic, Channel, Confirm, Connection, Exchange, Queue, Tx

from harness import wire

from .amqp import CAPABILITIES, Closed, refused
from .broker import Client

METHODS_HEADER = Path(__file__).resolve().parents[3] / "src/amqp/methods.h"
FIREHOSE = "amq.rabbitmq.trace"


@dataclass
class Unspelled:
    """A method that pika lacks."""

    INDEX: int
    arguments: bytes = b""

    def encode(self):
        return [self.arguments]


UPDATE_SECRET = Unspelled(10 << 16 | 70, b"\0\0\0\1s\1r")


@dataclass
class Step:
    method: object
    needs: str = ""  # Besides the three permissions: "topics" for any key, and "impersonate".
    before: list[object] = field(default_factory=list)
    properties: dict[str, object] = field(default_factory=dict)


def publish(exchange, key, needs, **properties):
    return Step(Basic.Publish(exchange=exchange, routing_key=key), needs, properties=properties)


STEPS = [
    Step(Access.Request()),
    Step(Channel.Flow(active=True)),
    Step(Confirm.Select()),
    Step(Tx.Select()),
    Step(Tx.Commit(), before=[Tx.Select()]),
    Step(Tx.Rollback(), before=[Tx.Select()]),
    Step(Basic.Qos(prefetch_count=1)),
    Step(Basic.Cancel("unknown")),
    Step(Basic.Ack(0, multiple=True)),
    Step(Basic.Nack(0, multiple=True)),
    Step(Basic.Recover(requeue=True)),
    Step(Basic.RecoverAsync(requeue=True)),
    Step(Basic.Get(queue="q", no_ack=True), "read"),
    Step(Basic.Reject(1, requeue=False), "read", before=[Basic.Get(queue="q")]),
    Step(Basic.Consume(queue="q", no_ack=True), "read"),
    Step(Basic.Consume(queue="amq.rabbitmq.reply-to", no_ack=True)),
    publish("", "q", "write"),
    publish("x", "own", "write"),
    publish("x", "foreign", "write topics"),
    publish("", "q", "write impersonate", user_id="someone else"),
    Step(Queue.Declare(queue="q", passive=True)),
    Step(Queue.Declare(queue="q"), "configure"),
    Step(Queue.Declare(queue="new"), "configure"),
    Step(Queue.Declare(queue="", exclusive=True), "configure"),
    Step(
        Queue.Declare(queue="new", arguments={"x-dead-letter-exchange": "x"}),
        "configure read write",
    ),
    Step(Queue.Purge(queue="q"), "read"),
    Step(Queue.Delete(queue="q"), "configure"),
    Step(Queue.Bind(queue="q", exchange="x", routing_key="own"), "read write"),
    Step(Queue.Bind(queue="q", exchange="x", routing_key="foreign"), "read write topics"),
    Step(Queue.Bind(queue="q", exchange=FIREHOSE, routing_key="#"), "read write"),
    Step(Queue.Unbind(queue="q", exchange="x", routing_key="#"), "read write topics"),
    Step(Exchange.Declare(exchange="x", type="topic", passive=True)),
    Step(Exchange.Declare(exchange="new", type="topic"), "configure"),
    Step(
        Exchange.Declare(exchange="new", type="topic", arguments={"alternate-exchange": "x"}),
        "configure read write",
    ),
    Step(Exchange.Delete(exchange="x"), "configure"),
    Step(Exchange.Bind(destination="y", source="x", routing_key="own"), "read write"),
    Step(Exchange.Bind(destination="y", source="x", routing_key="foreign"), "read write topics"),
    Step(Exchange.Bind(destination="y", source=FIREHOSE, routing_key="#"), "read write"),
    Step(Exchange.Unbind(destination="y", source="x", routing_key="#"), "read write topics"),
]
UNANSWERED = (Basic.Publish, Basic.Ack, Basic.Nack, Basic.Reject, Basic.RecoverAsync)

# What opens and closes a connection or a channel needs no permission. Every step does those.
OPEN_TO_ALL = [
    Connection.StartOk({}, "PLAIN", "\0guest\0guest"),
    Connection.TuneOk(),
    Connection.Open(),
    Connection.Close(200, "", 0, 0),
    Channel.Open(),
    Channel.Close(200, "", 0, 0),
    UPDATE_SECRET,
]

# These are the broker's to send, or answer what it has not asked.
OPEN_TO_NOBODY = [
    Connection.Start(server_properties={}),
    Connection.Secure("challenge"),
    Connection.SecureOk("response"),
    Connection.Tune(),
    Connection.OpenOk(),
    Connection.CloseOk(),
    Connection.Blocked(),
    Connection.Unblocked(),
    Unspelled(10 << 16 | 71),
    Channel.OpenOk(),
    Channel.FlowOk(True),
    Channel.CloseOk(),
    Access.RequestOk(),
    Exchange.DeclareOk(),
    Exchange.DeleteOk(),
    Exchange.BindOk(),
    Exchange.UnbindOk(),
    Queue.DeclareOk("q", 0, 0),
    Queue.BindOk(),
    Queue.UnbindOk(),
    Queue.PurgeOk(0),
    Queue.DeleteOk(0),
    Basic.QosOk(),
    Basic.ConsumeOk("tag"),
    Basic.CancelOk("tag"),
    Basic.Return(312, "", "", "q"),
    Basic.Deliver("tag", 1, False, "", "q"),
    Basic.GetOk(1, False, "", "q", 0),
    Basic.GetEmpty(),
    Basic.RecoverOk(),
    Confirm.SelectOk(),
    Tx.SelectOk(),
    Tx.CommitOk(),
    Tx.RollbackOk(),
]
ALL_METHODS = [*(step.method for step in STEPS), *OPEN_TO_ALL, *OPEN_TO_NOBODY]

# The rights and the tag of each kind of user. Only one tag counts for anything in AMQP.
USERS = {
    "empty patterns": ("topics", None),
    "configure only": ("configure topics", None),
    "write only": ("write topics", None),
    "read only": ("read topics", None),
    "all but configure": ("write read topics", None),
    "all but write": ("configure read topics", None),
    "all but read": ("configure write topics", None),
    "topic permissions": ("configure write read", None),
    "no tag": ("configure write read topics", None),
    "impersonator": ("write topics impersonate", "impersonator"),
    "management": ("topics", "management"),
    "policymaker": ("topics", "policymaker"),
    "monitoring": ("topics", "monitoring"),
    "administrator": ("write topics", "administrator"),
}


class Site:
    """A vhost with a user to try things, and a keeper who sets it up and looks for changes."""

    def __init__(self, client):
        self.ctl = client.broker.ctl
        self.home = client.vhost()
        self.visitor = replace(client.user(), vhost=self.home.vhost)
        self.keeper = client.channel(self.home)

    def grant(self, rights, tag=None):
        where = ("-p", self.home.vhost, self.visitor.user)
        patterns = (".*" if right in rights else "" for right in ("configure", "write", "read"))
        self.ctl("set_permissions", *where, *patterns)
        self.ctl("set_user_tags", self.visitor.user, *([tag] if tag else []))
        if "topics" in rights:
            self.ctl("clear_topic_permissions", *where)
        else:
            self.ctl("set_topic_permissions", *where, "x", "^own$", "^own$")

    def furnish(self):
        for name in ("q", "new"):
            self.keeper.delete(name)
        for name in ("x", "y", "new"):
            self.keeper.call(Exchange.Delete(exchange=name))
        self.keeper.declare("q")
        self.keeper.declare_exchange("x", "topic")
        self.keeper.declare_exchange("y")
        self.keeper.bind("q", "x", "#")
        self.keeper.bind_exchange("y", "x", "#")
        self.keeper.publish("q", "kept")

    def state(self):
        export = json.loads(self.ctl("export_definitions", "-"))
        declared = {
            json.dumps(entry, sort_keys=True)
            for kind in ("queues", "exchanges", "bindings")
            for entry in export[kind]
            if entry["vhost"] == self.home.vhost
        }
        return declared, self.keeper.depth("q"), self.keeper.consumer_count("q")

    @contextlib.contextmanager
    def unchanged(self):
        self.furnish()
        before = self.state()
        yield
        assert self.state() == before


@pytest.fixture(scope="module")
def site(broker):
    broker.revive()
    with Client(broker) as client:
        yield Site(client)


def frames_of(method, channel=1):
    frames = [wire.method_frame(0 if method.INDEX >> 16 == Connection.INDEX else channel, method)]
    if isinstance(method, (Basic.Publish, Basic.Return, Basic.Deliver, Basic.GetOk)):
        frames.append(wire.header_frame(channel, 0))
    return frames


def attempt(connection, step):
    """Returns the code with which the channel was closed, if it was."""
    channel, method = connection.channel(), step.method
    try:
        for earlier in step.before:
            channel.call(earlier)
        if isinstance(method, Basic.Publish):
            options = {"exchange": method.exchange, **step.properties}
            channel.confirming().publish(method.routing_key, "new", **options)
        elif isinstance(method, UNANSWERED):
            channel.send(method)
        else:
            channel.call(method)
        channel.sync()
    except Closed as closed:
        assert closed.scope == "channel", closed
        return closed.code
    channel.close()
    return None


def test_every_method_has_an_expectation():
    numbers = re.findall(r"id = method_id\((\d+), (\d+)\)", METHODS_HEADER.read_text())
    known = {int(group) << 16 | int(number) for group, number in numbers}
    assert {method.INDEX for method in ALL_METHODS} == known


@pytest.mark.parametrize("kind", USERS)
def test_a_user_does_what_its_rights_allow_and_changes_nothing_else(client, site, kind):
    rights, tag = set(USERS[kind][0].split()), USERS[kind][1]
    site.grant(rights, tag)
    connection = client.connect(site.visitor)
    with site.unchanged():
        for step in STEPS:
            if missing := set(step.needs.split()) - rights:
                code = 406 if missing == {"impersonate"} else 403
                assert attempt(connection, step) == code, step
    for step in STEPS:
        if set(step.needs.split()) <= rights:
            assert attempt(connection, step) is None, step
            if step.needs:
                site.furnish()
    connection.wire.send(*frames_of(UPDATE_SECRET))
    assert connection.wire.receive().payload == b"\0\x0a\0\x47"
    connection.close()


def test_nobody_may_send_the_brokers_methods(client, site):
    with site.unchanged():
        for method in OPEN_TO_NOBODY:
            connection = client.connect(site.home)
            channel = connection.channel()
            connection.wire.send(*frames_of(method))
            with pytest.raises(Closed, match="connection closed: 50[345]"):
                channel.sync()


@pytest.mark.parametrize("kind", ["no permission", "wrong password", "unknown", "remote guest"])
def test_whoever_is_turned_away_gains_nothing_by_going_on(client, site, kind):
    if kind == "remote guest":
        client.broker.cluster  # A broker given by its address may be on this host.
        site.ctl.permit_all("guest", site.home.vhost)
    site.ctl("set_user_tags", site.visitor.user, "administrator")
    site.ctl("clear_permissions", "-p", site.home.vhost, site.visitor.user)
    user, password = {
        "no permission": (site.visitor.user, site.visitor.password),
        "wrong password": (site.home.user, "wrong"),
        "unknown": ("unknown", "wrong"),
        "remote guest": ("guest", "guest"),
    }[kind]
    properties = {"capabilities": dict.fromkeys(CAPABILITIES, True)}
    opening = [
        Connection.StartOk(properties, "PLAIN", f"\0{user}\0{password}"),
        Connection.TuneOk(2047, 4096, 0),
        Connection.Open(site.home.vhost),
        Channel.Open(),
    ]
    with site.unchanged():
        for method in ALL_METHODS:
            connection = client.greet()
            connection.wire.send(*(frame for one in [*opening, method] for frame in frames_of(one)))
            with refused(530 if kind == "no permission" else 403, closes="connection"):
                connection.expect(Connection.OpenOk)
            connection.wire.hang_up()


@pytest.mark.warren_only("RabbitMQ 3.13 does not check the keys of CC and BCC")
@pytest.mark.parametrize("header", ["CC", "BCC"])
def test_copies_need_the_topic_permission_of_their_keys(client, site, header):
    site.grant({"write"})
    connection = client.connect(site.visitor)
    with site.unchanged():
        assert attempt(connection, publish("x", "own", "", headers={header: ["foreign"]})) == 403
    assert attempt(connection, publish("x", "own", "", headers={header: ["own"]})) is None


def test_nobody_publishes_to_the_firehose(client, site):
    with refused(403, "cannot publish to internal exchange", Basic.Publish):
        client.channel(site.home).publish("publish.x", "forged", exchange=FIREHOSE)


def test_the_firehose_carries_only_its_own_vhost(client, channel, queue, site):
    site.furnish()
    site.ctl("trace_on", "-p", client.broker.near.vhost)
    client.callback(site.ctl, "trace_off", "-p", client.broker.near.vhost)
    site.keeper.bind("q", FIREHOSE, "#")
    tap = client.bound_queue(FIREHOSE, "publish.#")
    client.channel().publish(queue, "private")
    assert channel.await_message(tap).text == "private"
    assert site.keeper.drain("q") == ["kept"]
