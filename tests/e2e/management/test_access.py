"""Logins, tags and permissions, and what keeps other sites' pages out."""

from urllib.parse import quote

import pytest
from pika.exceptions import ConnectionClosedByBroker

from harness import PASSWORD, Api, eventually

from .helpers import PEEK, message, names

POLICY = {"pattern": "^a", "definition": {"max-length": 5}}
TAGS = ["management", "policymaker", "monitoring", "administrator"]


def test_a_bad_login_gets_401(api, add_user):
    for client in (
        Api(api.node, password="wrong"),
        Api(api.node, "nobody"),
        Api(api.node, "guest", "guest"),  # The tests do not connect over loopback.
        add_user("unknown-tag"),
    ):
        assert client.status("GET", "whoami") == 401, client
    challenge = Api(api.node, None).call("GET", "whoami")
    assert challenge.status == 401 and challenge.headers["WWW-Authenticate"].startswith("Basic ")


@pytest.mark.parametrize("tag", TAGS)
def test_a_tag_opens_only_its_routes(vhost, add_user, tag):
    client = add_user(tag, vhost)
    for method, path, body, allowed in [
        ("PUT", f"queues/{vhost}/q", {}, TAGS),
        ("GET", f"exchanges/{vhost}", None, TAGS),
        ("PUT", f"policies/{vhost}/p", POLICY, ["policymaker", "administrator"]),
        ("GET", "global-parameters", None, ["policymaker", "administrator"]),
        ("PUT", f"operator-policies/{vhost}/p", POLICY, ["administrator"]),
        ("PUT", f"vhost-limits/{vhost}/max-queues", {"value": 9}, ["administrator"]),
        ("GET", "users", None, ["administrator"]),
        ("GET", "definitions", None, ["administrator"]),
        ("PUT", f"vhosts/{vhost}", {}, ["administrator"]),
    ]:
        status = client.status(method, path, body)
        assert status in ((200, 201, 204) if tag in allowed else (401,)), path


@pytest.mark.parametrize("tag", TAGS)
def test_a_vhost_is_hidden_from_those_without_permissions_in_it(vhost, add_user, tag):
    client = add_user(tag)
    assert (vhost in names(client.get("vhosts"))) == (tag in ("monitoring", "administrator"))
    assert any(row["vhost"] == vhost for row in client.get("exchanges")) == (tag == "administrator")
    assert (client.status("GET", f"bindings/{vhost}") == 200) == (tag == "administrator")
    assert client.status("PUT", f"exchanges/{vhost}/x", {"type": "direct"}) == 401


def test_permissions_hold_as_they_do_over_amqp(api, vhost, add_user):
    api.put(f"queues/{vhost}/theirs")
    client = add_user("management", vhost, configure="^mine", write="^mine", read="^mine")
    client.put(f"queues/{vhost}/mine")
    for method, path, body in [
        ("PUT", "queues/{}/other", {}),
        ("PUT", "queues/{}/mine2", {"arguments": {"x-dead-letter-exchange": "amq.topic"}}),
        ("DELETE", "queues/{}/theirs", None),
        ("DELETE", "queues/{}/theirs/contents", None),
        ("POST", "queues/{}/theirs/get", PEEK),
        ("POST", "bindings/{}/e/amq.topic/q/mine", {}),
        ("POST", "exchanges/{}/amq.default/publish", message("theirs")),
    ]:
        # RabbitMQ answers some of these with 400.
        response = client.call(method, path.format(vhost), body)
        assert response.status in (400, 401) and b"refused" in response.body, path


@pytest.mark.warren_only("RabbitMQ lets a policymaker lift limits through their parameter")
def test_a_policymaker_cannot_change_what_restrains_them(api, vhost, add_user):
    api.put(f"vhost-limits/{vhost}/max-queues", {"value": 1})
    client = add_user("policymaker", vhost)
    assert client.status("DELETE", f"parameters/vhost-limits/{vhost}/limits") == 401
    assert client.status("PUT", f"parameters/operator_policy/{vhost}/p", {"value": POLICY}) == 401


def test_only_its_user_or_an_administrator_closes_a_connection(api, vhost, add_user):
    owner = add_user("management", vhost)
    connection = api.node.connect(vhost, owner.user)
    (row,) = eventually(lambda: api.get(f"vhosts/{vhost}/connections"))
    path = f"connections/{quote(row['name'])}"
    assert add_user("monitoring", vhost).status("DELETE", path) == 401
    assert owner.call("DELETE", path, headers={"X-Reason": "enough"}).status == 204
    with pytest.raises(ConnectionClosedByBroker, match="enough"):
        connection.sleep(60)


@pytest.mark.warren_only("RabbitMQ's console keeps the password in the browser")
class TestConsoleLogin:
    @staticmethod
    def log_in(client):
        nobody = Api(client.node, None)
        token = nobody.post("login", {"username": client.user, "password": PASSWORD})["token"]
        headers = {"Authorization": f"Bearer {token}"}
        return lambda method, path: nobody.call(method, path, headers=headers)

    def test_it_ends_at_logout(self, api):
        call = self.log_in(api)
        assert call("GET", "whoami").json()["name"] == api.user
        assert call("DELETE", "login").status == 204
        refusal = call("GET", "whoami")
        assert refusal.status == 401 and "WWW-Authenticate" not in refusal.headers

    def test_it_follows_its_user_at_once(self, api, add_user):
        client = add_user("administrator")
        call = self.log_in(client)
        api.node.ctl("set_user_tags", client.user, "management")
        assert [call("GET", path).status for path in ("users", "whoami")] == [401, 200]
        api.node.ctl("change_password", client.user, PASSWORD)
        assert call("GET", "whoami").status == 401
        call = self.log_in(client)
        api.delete(f"users/{client.user}")
        assert call("GET", "whoami").status == 401

    def test_a_wrong_password_gets_no_token_and_no_cookie(self, api):
        refusal = api.call("POST", "login", {"username": api.user, "password": "wrong"})
        assert refusal.status == 401
        assert not {"WWW-Authenticate", "Set-Cookie"} & set(refusal.headers)


@pytest.mark.warren_only("RabbitMQ does not look at where a request comes from")
def test_another_sites_page_cannot_use_remembered_credentials(api, vhost):
    own = f"http://{api.node.endpoint.host}:{api.port}"
    path = f"queues/{vhost}/q"
    for headers in (
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": own + "0"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        refusal = api.call("PUT", path, {}, headers)
        assert refusal.status == 403 and "Access-Control-Allow-Origin" not in refusal.headers
    response = api.call("PUT", path, {}, {"Origin": own})
    assert response.status == 201
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert response.headers["X-Content-Type-Options"] == "nosniff"
