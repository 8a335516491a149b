"""What Warren shows beyond RabbitMQ: current counts from any node, copies, failovers, metrics."""

import re
import subprocess

import pika
import pytest

from harness import Api, becomes, eventually

PERSISTENT = pika.BasicProperties(delivery_mode=2)

pytestmark = pytest.mark.warren_only("RabbitMQ's figures lag, and it has no such resources")


def fill(node, queue, count, **declaration):
    with node.connect() as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.queue_declare(queue, durable=True, **declaration)
        for _ in range(count):
            channel.basic_publish("", queue, b"1234", PERSISTENT)


def scrape(node, path="/metrics"):
    """By name and labels. The text has passed promtool."""
    response = Api(node, None, port=node.metrics_port).call("GET", path)
    assert response.status == 200, response.body
    checked = subprocess.run(
        ["promtool", "check", "metrics"], input=response.body, capture_output=True
    )
    assert checked.returncode == 0, checked.stderr.decode()
    lines = [line.rsplit(" ", 1) for line in response.body.decode().split("\n")[:-1]]
    samples = [(series, float(value)) for series, value in lines if not series.startswith("#")]
    assert len(dict(samples)) == len(samples), "a series is repeated"
    return dict(samples)


def failovers(node):
    return [(e["cause"], e["from_node"], e["queues"]) for e in Api(node).get("warren/failovers")]


@pytest.mark.threads
def test_every_node_has_the_whole_clusters_counts_at_once(cluster):
    for number, node in enumerate(cluster):
        fill(node, f"q{number}", number + 1)
    for api in map(Api, cluster):
        overview = api.get("overview")
        assert overview["queue_totals"]["messages"] == 6
        assert overview["message_stats"]["confirm"] == 6
        assert overview["churn_rates"]["queue_created"] == 3
        queues = api.get("queues?sort=message_stats.publish&sort_reverse=true")
        assert [(queue["node"], queue["messages"]) for queue in queues] == [
            (cluster[number].name, number + 1) for number in (2, 1, 0)
        ]
    cluster.ctl("delete_queue", "q2")
    assert Api(cluster[0]).get("overview")["queue_totals"]["messages"] == 3


def test_a_frozen_node_delays_a_list_only_briefly_and_its_queue_is_still_listed(cluster):
    fill(cluster[0], "here", 1)
    fill(cluster[2], "there", 1)
    api = Api(cluster[0])
    cluster[2].pause()
    here, there = eventually(lambda: api.get("queues?sort=name"))
    assert here["messages"] == 1
    assert there["state"] != "running" and "messages" not in there
    becomes(lambda: api.get("queues/%2F/there")["state"], "down")
    assert [node["running"] for node in api.get("nodes") if node["name"] == cluster[2].name] == [
        False
    ]
    cluster[2].resume()
    becomes(lambda: api.get("queues/%2F/there").get("messages"), 1)


def test_a_mirror_that_is_behind_shows_how_far(cluster):
    home = cluster[0]
    api = Api(cluster[1])
    fill(home, "orders", 6)
    cluster.set_policy(
        "two", ".*", {"ha-mode": "exactly", "ha-params": 2, "ha-sync-mode": "manual"}
    )

    def copies():
        replicas = api.get("queues/%2F/orders")["replicas"]
        return [(r["role"], r["in_sync"], r["missing_messages"], r["progress"]) for r in replicas]

    def lag_after_a_publish():
        fill(home, "orders", 1)
        queue = api.get("queues/%2F/orders")
        return queue["messages"] > queue["replicas"][1]["missing_messages"] and queue

    queue = eventually(lag_after_a_publish)
    missing = queue["replicas"][1]["missing_messages"]
    assert missing >= 6 and queue["synchronised_slave_nodes"] == []
    progress = pytest.approx(1 - missing / queue["messages"])
    assert copies() == [("primary", True, 0, 1), ("mirror", False, missing, progress)]
    metrics = scrape(home)
    assert metrics["warren_queues_under_replicated"] == 1
    assert metrics["warren_queue_replica_lag_messages"] == missing

    cluster.ctl("sync_queue", "orders")
    becomes(copies, [("primary", True, 0, 1), ("mirror", True, 0, 1)])
    becomes(lambda: scrape(home)["warren_queue_replicas_in_sync"], 2)


def test_failovers_are_listed_with_their_causes_and_no_counter_falls(cluster):
    a, b, c = cluster
    cluster.set_policy("all", ".*", {"ha-mode": "all"})
    for name in ("one", "two"):
        fill(a, name, 3)
        cluster.await_in_sync(name)
    assert failovers(b) == []

    def move_to(node):
        cluster.set_policy("all", ".*", {"ha-mode": "nodes", "ha-params": [node.name]})
        becomes(lambda: {p.primary for p in cluster.placements().values()}, {node})
        cluster.set_policy("all", ".*", {"ha-mode": "all"})
        for name in ("one", "two"):
            cluster.await_in_sync(name)

    before = scrape(a, "/metrics/per-object")
    move_to(b)
    move_to(a)
    after = scrape(a, "/metrics/per-object")
    assert [
        name for name in before if "_total" in name and after.get(name, 1e9) < before[name]
    ] == []
    assert after['rabbitmq_queue_messages_published_total{vhost="/",queue="one"}'] == 3
    assert after['warren_queue_failovers_total{cause="policy"}'] == 2

    a.stop()
    a.start()
    move_to(c)
    c.kill()
    becomes(lambda: failovers(b)[0], ("node down", c.name, 2))
    eventually(lambda: failovers(a) == failovers(b))
    assert ("clean stop", a.name, 2) in failovers(b)
    assert failovers(b)[-1] == ("policy", a.name, 2)
    event = Api(b).get("warren/failovers")[0]
    assert set(event["to_nodes"]) <= {a.name, b.name} and event["duration_ms"] >= 0
    becomes(lambda: Api(b).get("overview")["queue_totals"]["messages"], 6)


def test_a_list_of_several_slices_has_each_queue_once_and_in_order(node):
    names = [f"q{number:04}" for number in range(2300)]
    api = Api(node)
    api.post(
        "definitions",
        {"queues": [{"vhost": "/", "name": name, "durable": False} for name in names]},
    )
    assert api.get("queues?columns=name,messages") == [
        {"name": name, "messages": 0} for name in names
    ]
    refused = api.call("GET", "queues?lengths_age=600&lengths_incr=5")
    assert refused.status == 400 and "ask for a page" in refused.json()["reason"]


def test_a_bad_range_and_an_unknown_node_are_refused(api):
    assert api.status("GET", "overview?lengths_age=60&lengths_incr=x") == 400
    assert api.status("GET", "nodes/x@y") == 404


def test_what_a_client_never_got_is_not_counted_as_delivered(node):
    fill(node, "jobs", 50)
    with node.connect() as connection:
        channel = connection.channel()
        channel.basic_qos(prefetch_count=2, global_qos=True)
        for _ in range(3):
            channel.basic_consume("jobs", lambda *_: None)
        api = Api(node)
        becomes(lambda: api.get("queues/%2F/jobs")["message_stats"]["deliver"], 2)
        assert api.get("overview")["message_stats"]["deliver"] == 2


def test_a_deleted_exchange_takes_its_counters_with_it(node):
    api = Api(node)
    with node.connect() as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.exchange_declare("events")
        channel.basic_publish("events", "", b"")
        assert api.get("exchanges/%2F/events")["message_stats"]["publish_in"] == 1
        channel.exchange_delete("events")
        channel.exchange_declare("events")
        assert "message_stats" not in api.get("exchanges/%2F/events")


def test_the_command_line_shows_traffic_and_memory(node):
    fill(node, "idle", 0)
    with node.connect() as connection:
        channel = connection.channel()
        channel.queue_declare("full")
        channel.tx_select()
        channel.basic_publish("", "full", bytes(100_000))
        channel.tx_commit()
        channel.basic_publish("", "full", b"")
        becomes(lambda: node.ctl.table("list_channels", "messages_uncommitted"), [["1"]])
        ((received, sent),) = node.ctl.table("list_connections", "recv_oct", "send_oct")
    assert 0 < int(sent) < 100_000 < int(received)
    memory = {name: int(size) for name, size in node.ctl.table("list_queues", "name", "memory")}
    assert 0 < memory["idle"] < 4096 and memory["full"] > 100_000


@pytest.mark.threads
def test_metrics_have_what_rabbitmqs_overview_dashboard_asks_for(node):
    fill(node, "jobs", 3)
    metrics = scrape(node)
    wanted = """
        identity_info build_info queues connections channels consumers
        queue_messages_ready queue_messages_unacked queue_messages_published_total
        channel_consumers channel_messages_unconfirmed channel_messages_published_total
        channel_messages_confirmed_total channel_messages_redelivered_total
        channel_messages_delivered_total channel_messages_delivered_ack_total
        channel_messages_acked_total channel_get_total channel_get_ack_total channel_get_empty_total
        channel_messages_unroutable_dropped_total channel_messages_unroutable_returned_total
        global_publishers global_consumers global_messages_routed_total
        global_messages_received_confirm_total global_messages_delivered_total
        queues_declared_total queues_created_total queues_deleted_total
        channels_opened_total channels_closed_total
        connections_opened_total connections_closed_total
        resident_memory_limit_bytes process_resident_memory_bytes disk_space_available_bytes
        process_max_fds process_open_fds process_max_tcp_sockets process_open_tcp_sockets
    """.split()
    names = {re.match(r"\w+", series)[0] for series in metrics}
    assert [name for name in wanted if f"rabbitmq_{name}" not in names] == []
    assert metrics["rabbitmq_queue_messages_ready"] == 3
    assert metrics["rabbitmq_queue_messages_bytes"] == 12
    assert metrics['rabbitmq_global_messages_confirmed_total{protocol="amqp091"}'] == 3
    assert metrics["warren_commit_latency_seconds_count"] == 3
    assert metrics["warren_disk_sync_latency_seconds_count"] >= 3


def test_per_object_metrics_escape_names_and_detailed_ones_are_chosen(node):
    api = Api(node)
    api.put("vhosts/other")
    api.put("queues/other/plain")
    for name in ("a%22b%5Cc", "%FE", "%FF"):
        api.put(f"queues/%2F/{name}")
    with node.connect() as connection:
        connection.channel()
        per_object = scrape(node, "/metrics/per-object")
    assert per_object[r'rabbitmq_queue_messages{vhost="/",queue="a\"b\\c"}'] == 0
    assert any(series.startswith("rabbitmq_channel_consumers{") for series in per_object)

    path = "/metrics/detailed?family=queue_consumer_count&family=queue_replica_metrics&vhost=other"
    labels = '{vhost="other",queue="plain"}'
    assert {name: value for name, value in scrape(node, path).items() if "_info" not in name} == {
        f"rabbitmq_detailed_queue_consumers{labels}": 0,
        f"warren_detailed_queue_replicas_in_sync{labels}": 1,
        f"warren_detailed_queue_replicas_wanted{labels}": 1,
        f"warren_detailed_queue_replica_lag_messages{labels}": 0,
    }
    assert (
        Api(node, None, port=node.metrics_port).status("GET", "/metrics/detailed?family=x") == 400
    )


def test_planned_moves_and_restarts_are_told_apart(cluster):
    a, b, _ = cluster
    cluster.set_policy("all", "^mirrored", {"ha-mode": "all"})
    fill(a, "alone", 1)
    for number in range(3):
        fill(a, f"mirrored{number}", 1)
        cluster.await_in_sync(f"mirrored{number}")
    assert a.run("drain", program="rabbitmq-upgrade").returncode == 0
    becomes(lambda: failovers(b), [("drain", a.name, 3)])
    assert a.run("revive", program="rabbitmq-upgrade").returncode == 0
    a.kill()
    a.start()
    becomes(lambda: failovers(b)[0], ("restarted", a.name, 1))
    for number in range(3):
        cluster.await_in_sync(f"mirrored{number}")
    assert b.run("rebalance", "all", program="rabbitmq-queues").returncode == 0
    becomes(lambda: failovers(b)[0][0], "rebalance")
