"""By the time that a command returns, every node holds its live connections to it."""

from dataclasses import replace

import pytest
from pika.spec import Basic, Tx

from conformance.amqp import Connection, refused
from harness import USER
from harness.api import Api


@pytest.fixture(scope="module")
def cluster(make_lab):
    with make_lab() as lab:
        yield lab.start_cluster()


class Shop:
    """A vhost with the queue "q" behind amq.topic, and a clerk with a channel on every node."""

    def __init__(self, cluster, name):
        self.name = name
        self.ctl = cluster[0].ctl
        self.ctl("add_vhost", name)
        self.ctl("add_user", name, "password")
        self.ctl("set_user_tags", name, "impersonator")
        for user in (name, USER):
            self.ctl.permit_all(user, name)
        homes = [replace(node.endpoint, vhost=name) for node in cluster]
        self.owner = Connection(homes[0]).open().channel().confirming()
        self.owner.declare("q")
        self.owner.bind("q", "amq.topic", "#")
        self.clerks = [
            Connection(replace(home, user=name, password="password")).open().channel()
            for home in reversed(homes)
        ]

    def command(self, line):
        self.ctl(*line.replace("NAME", self.name).split())


@pytest.fixture
def shop(cluster, request):
    return Shop(cluster, f"shop{abs(hash(request.node.name))}")


NARROWINGS = [
    ("set_permissions -p NAME NAME .* ^other$ .*", 403),
    ("set_topic_permissions -p NAME NAME amq.topic ^other$ .*", 403),
    ("set_user_tags NAME", 406),
]
SALE = {"exchange": "amq.topic", "user_id": "customer"}


@pytest.mark.parametrize("command, code", NARROWINGS)
def test_a_route_in_use_is_closed(shop, command, code):
    for clerk in shop.clerks:
        clerk.confirming().publish("sale", "before", **SALE)
    shop.command(command)
    for clerk in shop.clerks:
        with refused(code, method=Basic.Publish):
            clerk.publish("sale", "after", **SALE)
    assert shop.owner.drain("q") == ["before"] * 3


@pytest.mark.parametrize("command, code", NARROWINGS)
def test_an_open_transaction_cannot_commit(shop, command, code):
    for clerk in shop.clerks:
        clerk.call(Tx.Select())
        clerk.send_messages("sale", "held", **SALE)
        clerk.sync()
    shop.command(command)
    for clerk in shop.clerks:
        with refused(code, method=Tx.Commit):
            clerk.call(Tx.Commit())
    assert shop.owner.drain("q") == []


@pytest.mark.parametrize(
    "command, code, closes",
    [
        ("set_permissions -p NAME NAME .* .* ^other$", 403, "channel"),
        ("clear_permissions -p NAME NAME", 320, "connection"),
        ("delete_user NAME", 320, "connection"),
    ],
)
def test_a_running_consumer_gets_nothing_more(shop, command, code, closes):
    for clerk in shop.clerks:
        clerk.consume("q", no_ack=True)
    shop.command(command)
    shop.owner.publish("q", "1", "2", "3")
    for clerk in shop.clerks:
        with refused(code, closes=closes):
            clerk.delivery()
    assert shop.owner.drain("q") == ["1", "2", "3"]


@pytest.mark.parametrize(
    "command", ["clear_permissions -p NAME NAME", "delete_user NAME", "delete_vhost NAME"]
)
def test_an_idle_connection_is_closed(shop, command):
    shop.command(command)
    for clerk in shop.clerks:
        with refused(320, closes="connection"):
            clerk.sync()


@pytest.mark.parametrize(
    "command",
    [
        "change_password NAME other",
        "clear_password NAME",
        "set_user_tags NAME management",
        "set_user_tags NAME",
        "clear_permissions -p NAME NAME",
        "delete_user NAME",
    ],
)
def test_an_http_login_loses_its_rights(cluster, shop, command):
    shop.command("set_user_tags NAME policymaker")
    logins = []
    for node in cluster:
        token = Api(node).post("login", {"username": shop.name, "password": "password"})["token"]
        for header in (
            Api(node, shop.name, "password").login,
            {"Authorization": f"Bearer {token}"},
        ):
            logins.append((Api(node).connect(), header))

    def statuses():
        for connection, header in logins:
            connection.request("GET", f"/api/parameters/policy/{shop.name}", headers=header)
            response = connection.getresponse()
            response.read()
            yield response.status

    assert set(statuses()) == {200}
    shop.command(command)
    assert set(statuses()) == {401}
