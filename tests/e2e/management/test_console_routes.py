"""The console's files, and its two forecasts, each checked against what then happens."""

import pytest

from harness import Api, becomes, eventually

pytestmark = pytest.mark.warren_only("RabbitMQ has none of these routes")

QUORUM = {"durable": True, "arguments": {"x-queue-type": "quorum"}}


def put_policy(api, name, pattern, definition, priority=0):
    api.put(
        f"policies/%2F/{name}", {"pattern": pattern, "priority": priority, "definition": definition}
    )


def names(group):
    return [one["name"] for one in group["sample"]]


def test_files_are_served_without_a_login_and_cached_by_their_content(node):
    anyone = Api(node, user=None)
    page = anyone.call("GET", "/")
    assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    cached = {"If-None-Match": page.headers["ETag"]}
    assert anyone.call("GET", "/", headers=cached).status == 304
    chart = anyone.call("GET", "/console/third-party/chart.js", headers=cached)
    assert b"Released under the MIT License" in chart.body
    for path in ("/console/", "/console/missing.js", "/console/../CMakeLists.txt"):
        assert anyone.status("GET", path) == 404


def test_a_preview_says_what_saving_the_policy_then_does(node):
    api = Api(node)
    for name in ("a.free", "a.low", "a.high", "a.old", "b.old", "c.other"):
        api.put(f"queues/%2F/{name}", {})
    api.put("queues/%2F/a.quorum", QUORUM)
    api.put("exchanges/%2F/a.exchange", {"type": "direct"})
    api.put("vhosts/elsewhere")
    api.put("queues/elsewhere/a.free", {})
    put_policy(api, "low", "low$", {"ha-mode": "all"}, 1)
    put_policy(api, "high", "high$", {"max-length": 1}, 9)
    put_policy(api, "draft", "old$", {"max-length": 1})

    draft = {"pattern": r"^a\.", "priority": 5, "definition": {"queue-mode": "lazy"}}
    preview = api.post("warren/policy-preview/%2F?policy=draft", draft)
    groups = [(one["outcome"], one.get("policy"), names(one)) for one in preview["groups"]]
    assert groups == [
        ("takes", {"name": "low", "priority": 1}, ["a.low"]),
        ("gains", None, ["a.free", "a.exchange"]),
        ("keeps", None, ["a.old"]),
        ("releases", None, ["b.old"]),
        ("loses", {"name": "high", "priority": 9}, ["a.high"]),
        ("unsuited", None, ["a.quorum"]),
    ]
    assert names(preview["unmirrored"]) == ["a.low"]
    assert preview["replaces"] and "problem" not in preview

    api.put("policies/%2F/draft", draft)
    declared = api.get("queues/%2F") + api.get("exchanges/%2F")
    governed = [one["name"] for one in declared if one.get("policy") == "draft"]
    assert governed == ["a.free", "a.low", "a.old", "a.exchange"]


def test_a_preview_counts_all_names_few_and_explains_a_bad_draft(node):
    api = Api(node)
    queues = [{"vhost": "/", "name": f"q{number:04}"} for number in range(2000)]
    api.post("definitions", {"queues": queues})
    path = "warren/policy-preview/%2F?policy=draft&operator=true"
    preview = api.post(path, {"pattern": "[05]$", "definition": {"ha-mode": "exactly"}})
    [group] = preview["groups"]
    assert group["queue_count"] == 400
    assert names(group) == [f"q{number:04}" for number in range(0, 100, 5)]
    assert "needs ha-params" in preview["problem"]

    refusal = api.call("POST", path, {"pattern": "(", "definition": {}})
    assert refusal.status == 400 and "regular expression" in refusal.json()["reason"]


def test_the_impact_of_a_nodes_death_is_what_its_death_then_does(cluster):
    api, doomed = Api(cluster[0]), cluster[2]

    def impact(asker=api):
        answer = asker.get("warren/failure-impact")
        return {node["name"]: node for node in answer["nodes"]}, names(answer["stopped"])

    def fates_with(node):
        return {fate: names(group) for fate, group in impact()[0][node.name]["fates"].items()}

    put_policy(api, "all", "^mirrored", {"ha-mode": "all"})
    api.put("queues/%2F/mirrored.here", {"durable": True})
    with doomed.connect() as connection:
        channel = connection.channel()
        channel.queue_declare("alone", durable=True)
        channel.queue_declare("transient")
        channel.queue_declare("mirrored.there", durable=True)
        channel.queue_declare("quorum", **QUORUM)
        pair = {**QUORUM["arguments"], "x-quorum-initial-group-size": 2}
        channel.queue_declare("pair", durable=True, arguments=pair)
        channel.queue_declare("stale", durable=True)
        channel.confirm_delivery()
        channel.basic_publish("", "stale", "never copied")
    risky = {"ha-mode": "all", "ha-sync-mode": "manual", "ha-promote-on-failure": "always"}
    put_policy(api, "risky", "^stale", risky)
    forecast = {
        "only_copy": ["alone"],
        "deleted": ["transient"],
        "no_quorum": ["pair"],
        "stale_takeover": ["stale"],
        "fails_over": ["mirrored.there", "quorum"],
        "loses_mirror": ["mirrored.here"],
    }
    becomes(lambda: fates_with(doomed), forecast)
    assert not any(node["breaks_majority"] for node in impact()[0].values())

    api.put("users/watcher", {"password": "secret", "tags": "monitoring"})
    unnamed = impact(Api(cluster[0], "watcher", "secret"))[0][doomed.name]["fates"]["only_copy"]
    assert (unnamed["queue_count"], unnamed["sample"]) == (1, [])

    doomed.kill()
    becomes(lambda: impact()[1], ["alone", "pair"])
    eventually(lambda: {"mirrored.there", "quorum", "stale"} <= set(cluster.placements()))
    becomes(lambda: api.status("GET", "queues/%2F/transient"), 404)
    assert impact()[0][cluster[1].name]["breaks_majority"]
    assert "quorum" in fates_with(cluster[1])["no_quorum"]
    assert "mirrored.here" in fates_with(cluster[1])["no_majority"]
