"""Making, reading and deleting each kind of definition."""

from urllib.parse import quote, unquote

import pytest

from harness import USER, Api

from .helpers import contains, names, payloads, publish

ALL = {"configure": ".*", "write": ".*", "read": ".*"}
POLICY = {"pattern": "^a", "definition": {"max-length": 5}, "priority": 2, "apply-to": "queues"}
RESOURCES = {
    "vhosts/{vhost}-2": {"tracing": True},
    "users/{vhost}": {"password_hash": "", "tags": ["monitoring"]},
    "policies/{vhost}/p": POLICY,
    "operator-policies/{vhost}/p": POLICY,
    "global-parameters/{vhost}": {"value": {"a": [1, True, "x"]}},
    "exchanges/{vhost}/a%2Fb%20%C3%A9": {
        "type": "topic",
        "durable": False,
        "internal": True,
        "arguments": {"alternate-exchange": "x"},
    },
    "queues/{vhost}/a%2Fb%20%C3%A9": {"durable": True, "arguments": {"x-max-length": 3}},
}


@pytest.mark.parametrize("path", RESOURCES)
def test_a_resource_reads_back_as_written_until_it_is_deleted(api, vhost, path):
    body, path = RESOURCES[path], path.format(vhost=vhost)
    assert [api.status(method, path) for method in ("GET", "DELETE")] == [404, 404]
    assert [api.status("PUT", path, body) for _ in range(2)] == [201, 204]
    assert contains(api.get(path), body | {"name": unquote(path.split("/")[-1])})
    assert api.status("DELETE", path) == 204
    assert api.call("GET", path).json() == {"error": "Object Not Found", "reason": "Not Found"}


@pytest.mark.parametrize(
    "path, body",
    [
        ("policies/{vhost}/p", b"{not json"),
        ("policies/{vhost}/p", {"definition": {"max-length": 1}}),
        ("policies/{vhost}/p", POLICY | {"pattern": "("}),
        ("policies/{vhost}/p", POLICY | {"definition": {"no-such-key": 1}}),
        ("exchanges/{vhost}/x", {"type": "no-such-type"}),
        ("queues/{vhost}/q", {"durable": "perhaps"}),
        ("queues/{vhost}/q", {"arguments": {"x-message-ttl": -1}}),
        ("users/{vhost}", {"password": "secret"}),
        ("permissions/{vhost}/nobody", ALL),
        ("vhost-limits/{vhost}/max-queues", {"value": "many"}),
    ],
)
def test_a_bad_body_gets_400_with_a_reason(api, vhost, path, body):
    response = api.call("PUT", path.format(vhost=vhost), body)
    assert (response.status, response.json()["error"]) == (400, "bad_request")
    assert response.json()["reason"]


def test_a_missing_vhost_or_route_is_404_and_a_wrong_method_405(api):
    for path in ("exchanges/nowhere", "bindings/nowhere", "policies/nowhere/p", "no-such-route"):
        assert api.status("GET", path) == 404, path
    assert api.status("PUT", "queues/nowhere/q", {}) == 404
    assert api.status("POST", "whoami") == 405


def test_the_creator_of_a_vhost_may_use_it(api, vhost):
    assert api.get(f"vhosts/{vhost}/permissions") == [ALL | {"user": USER, "vhost": vhost}]


def test_a_declare_has_defaults_and_must_match_what_exists(api, vhost):
    api.put(f"queues/{vhost}/q")
    api.put(f"exchanges/{vhost}/x", {"type": "fanout"})
    for path in (f"queues/{vhost}/q", f"exchanges/{vhost}/x"):
        assert contains(api.get(path), {"durable": False, "auto_delete": False, "arguments": {}})
        response = api.call("PUT", path, {"type": "fanout", "durable": True})
        assert response.status == 400 and "inequivalent arg 'durable'" in response.json()["reason"]
    assert api.get(f"exchanges/{vhost}/amq.default")["name"] == ""


def test_deletion_honours_its_conditions(api, vhost):
    queue, exchange = f"queues/{vhost}/q", f"exchanges/{vhost}/x"
    api.put(queue)
    api.put(exchange, {"type": "fanout"})
    api.post(f"bindings/{vhost}/e/x/q/q", {})
    publish(api, vhost, "q")
    assert api.status("DELETE", f"{exchange}?if-unused=true") == 400
    assert api.status("DELETE", f"{queue}?if-empty=true") == 400
    assert api.status("DELETE", f"{queue}/contents") == 204
    assert payloads(api, vhost, "q") == []
    assert api.status("DELETE", f"{queue}?if-empty=true") == 204
    assert api.status("DELETE", f"{exchange}?if-unused=true") == 204


@pytest.mark.parametrize(
    "key, arguments, listed_key",
    [("", {}, "~"), ("a.#", {}, "a.%23"), ("a b/~", {}, "a+b%2F%7E"), ("k", {"n": 1}, None)],
)
def test_a_binding_is_found_by_the_end_of_its_location(api, vhost, key, arguments, listed_key):
    api.put(f"queues/{vhost}/q")
    between = f"bindings/{vhost}/e/amq.topic/q/q"
    response = api.call("POST", between, {"routing_key": key, "arguments": arguments})
    assert response.status == 201
    (row,) = api.get(between)
    assert unquote(response.headers["Location"].split("/")[-1]) == row["properties_key"]
    assert contains(row, {"routing_key": key, "arguments": arguments, "destination_type": "queue"})
    assert listed_key in (None, row["properties_key"])
    path = f"{between}/{quote(row['properties_key'], safe='')}"
    assert api.get(path) == row
    assert [api.status("DELETE", path) for _ in range(2)] == [204, 404]


def test_bindings_are_listed_from_both_ends(api, vhost):
    api.put(f"queues/{vhost}/q")
    api.post(f"bindings/{vhost}/e/amq.topic/e/amq.fanout", {"routing_key": "#"})
    api.post(f"bindings/{vhost}/e/amq.fanout/q/q", {})
    assert api.status("POST", f"bindings/{vhost}/e/missing/q/q", {}) == 404

    def ends(path):
        return [(row["source"], row["destination"]) for row in api.get(path)]

    implicit, last, first = ("", "q"), ("amq.fanout", "q"), ("amq.topic", "amq.fanout")
    assert ends(f"bindings/{vhost}") == [implicit, last, first]
    assert ends(f"queues/{vhost}/q/bindings") == [implicit, last]
    assert ends(f"exchanges/{vhost}/amq.fanout/bindings/source") == [last]
    assert ends(f"exchanges/{vhost}/amq.fanout/bindings/destination") == [first]


def test_permissions_of_both_kinds(api, vhost, add_user):
    user = add_user("").user
    assert user in names(api.get("users/without-permissions"))
    topic = {"exchange": "amq.topic", "write": "^a", "read": ""}
    for kind, body in [("permissions", ALL), ("topic-permissions", topic)]:
        path, row = f"{kind}/{vhost}/{user}", body | {"user": user, "vhost": vhost}
        assert [api.status("PUT", path, body) for _ in range(2)] == [201, 204]
        assert api.get(path) == (row if kind == "permissions" else [row])
        assert api.get(f"users/{user}/{kind}") == [row]
        assert row in api.get(kind)
        assert [api.status("DELETE", path), api.status("GET", path)] == [204, 404]


def test_users_are_deleted_in_bulk(api, add_user):
    users = [add_user("management").user for _ in range(2)]
    assert api.status("POST", "users/bulk-delete", {"users": users}) == 204
    assert not set(users) & set(names(api.get("users")))


@pytest.mark.since("3.11.8", "there was no such route")
def test_a_hash_from_the_api_works_as_a_password(api, vhost):
    hashed = api.get("auth/hash_password/s3cret")["ok"]
    api.put(f"users/{vhost}", {"password_hash": hashed, "tags": "management, other"})
    assert Api(api.node, vhost, "s3cret").get("whoami")["tags"] == ["management", "other"]


def test_one_limit_changes_without_the_other(api, vhost, add_user):
    for kind, holder, other in [
        ("vhost", vhost, "max-queues"),
        ("user", add_user("").user, "max-channels"),
    ]:
        path = f"{kind}-limits/{holder}"
        assert api.status("PUT", f"{path}/max-connections", {"value": 5}) == 204
        api.put(f"{path}/{other}", {"value": 0})
        assert api.get(path) == [{kind: holder, "value": {"max-connections": 5, other: 0}}]
        assert api.status("DELETE", f"{path}/max-connections") == 204
        assert {kind: holder, "value": {other: 0}} in api.get(f"{kind}-limits")
    assert api.status("PUT", f"queues/{vhost}/q") == 400


def test_limits_are_parameters_too(api, vhost):
    path, value = f"parameters/vhost-limits/{vhost}/limits", {"max-queues": 7}
    assert api.status("PUT", path, {"value": value}) == 201
    assert api.get(f"parameters/vhost-limits/{vhost}") == [api.get(path)]
    assert api.get(f"vhost-limits/{vhost}")[0]["value"] == value
    assert [api.status("DELETE", path), api.status("GET", path)] == [204, 404]


def test_the_cluster_takes_a_name(api):
    assert api.status("PUT", "cluster-name", {"name": "payments"}) == 204
    assert api.get("cluster-name") == {"name": "payments"}


def test_lists_are_filtered_sorted_and_paged(api, vhost):
    for index, kind in enumerate(["topic", "direct", "fanout"]):
        api.put(f"exchanges/{vhost}/Mine.{index}", {"type": kind, "arguments": {"a": 1}})
    path = f"exchanges/{vhost}"
    page = api.get(f"{path}?page=2&page_size=2&name=mine&sort=type&columns=name,arguments")
    assert page == {
        "items": [{"name": "Mine.0", "arguments": {"a": 1}}],
        "page": 2,
        "page_size": 2,
        "page_count": 2,
        "item_count": 1,
        "filtered_count": 3,
        "total_count": 10,
    }
    query = "page=1&name=%5EM.*%5B01%5D$&use_regex=true&sort=name&sort_reverse=true"
    assert names(api.get(f"{path}?{query}")["items"]) == ["Mine.1", "Mine.0"]
    assert len(api.get(f"{path}?sort=")) == 10
    assert api.get(f"{path}?page=1&name=nothing")["items"] == []
    for query in ("page=0", "page=3", "page=1&page_size=501"):
        assert api.status("GET", f"{path}?{query}") == 400, query


def test_health_checks_pass_and_fail(api, vhost):
    for check in (
        "alarms",
        "local-alarms",
        "virtual-hosts",
        "node-is-mirror-sync-critical",
        "node-is-quorum-critical",
        "certificate-expiration/1/months",
        "port-listener/15672",
        "protocol-listener/amqp091",
    ):
        assert api.get(f"health/checks/{check}")["status"] == "ok", check
    assert api.get(f"aliveness-test/{vhost}") == {"status": "ok"}
    failed = api.call("GET", "health/checks/port-listener/1")
    assert failed.status == 503 and contains(failed.json(), {"status": "failed", "missing": 1})
    assert 5672 in failed.json()["ports"]
    assert api.status("GET", "health/checks/protocol-listener/mqtt") == 503
    assert api.status("GET", "health/checks/certificate-expiration/1/moons") == 400


def test_feature_flags_that_clients_ask_for_are_on(api):
    states = {row["name"]: row["state"] for row in api.get("feature-flags")}
    assert states["quorum_queue"] == states["stream_queue"] == "enabled"
    assert api.status("PUT", "feature-flags/quorum_queue/enable", {}) == 204
