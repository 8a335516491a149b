"""Syncing mirrors, moving primaries, and the checks that probes use."""

from collections import Counter

import pika

from harness import Cluster, Lab, Node, becomes, eventually


def status_of(node: Node, *words: str, program: str = "rabbitmq-diagnostics") -> int:
    return node.run(*words, program=program).returncode


def test_sync_queue_ends_a_nodes_being_critical(cluster: Cluster) -> None:
    a, b, _ = cluster
    channel = a.connect().channel()
    channel.confirm_delivery()
    channel.queue_declare("orders", durable=True)
    channel.basic_publish("", "orders", b"old", pika.BasicProperties(delivery_mode=2))
    cluster.set_policy("ha", ".*", {"ha-mode": "all", "ha-sync-mode": "manual"})
    b.ctl("cancel_sync_queue", "orders")
    assert "queue 'orders'" in a.run("check_if_node_is_mirror_sync_critical").stderr
    assert status_of(b, "check_if_node_is_mirror_sync_critical") == 0

    b.ctl("sync_queue", "orders")
    assert b.ctl.table("list_queues", "in_sync_copies") == [["3"]]
    becomes(lambda: status_of(a, "check_if_node_is_mirror_sync_critical"), 0)
    assert b.run("sync_queue", "missing").returncode == 65


def test_a_quorum_with_a_member_down_needs_the_others(cluster: Cluster) -> None:
    a, b, c = cluster
    a.connect().channel().queue_declare("votes", durable=True, arguments={"x-queue-type": "quorum"})
    becomes(lambda: b.ctl.table("list_queues", "in_sync_copies"), [["3"]])
    assert status_of(b, "check_if_node_is_quorum_critical") == 0
    c.stop()
    becomes(
        lambda: {
            row["Node Name"]: row["Raft State"] for row in b.ctl.json("quorum_status", "votes")
        },
        {a.name: "leader", b.name: "follower", c.name: "noproc"},
    )
    assert status_of(b, "check_if_node_is_quorum_critical") == 69


def test_rebalance_drain_and_revive_move_primaries_under_a_client(cluster: Cluster) -> None:
    a, b, c = cluster
    cluster.set_policy("ha", "^ha", {"ha-mode": "all"})
    channel = a.connect().channel()
    channel.confirm_delivery()
    mirrored = [f"ha{number}" for number in range(6)]
    for queue in [*mirrored, "alone"]:
        channel.queue_declare(queue, durable=True)
        channel.basic_publish("", queue, b"kept")
    for queue in mirrored:
        cluster.await_in_sync(queue)

    def primaries() -> Counter[str]:
        rows = a.ctl.table("list_queues", "name,leader")
        return Counter(leader for name, leader in rows if name in mirrored)

    assert status_of(a, "rebalance", "all", program="rabbitmq-queues") == 0
    assert primaries() == {a.name: 2, b.name: 2, c.name: 2}

    assert "1 queues stay" in a.run("drain", program="rabbitmq-upgrade").stdout
    assert primaries().keys() == {b.name, c.name}
    eventually(lambda: not a.endpoint.is_open())
    assert a.ctl.json("status")["is_under_maintenance"]
    assert [status_of(a, "check_running"), status_of(a, "check_port_listener", "5672")] == [0, 69]
    assert [channel.basic_get(queue)[2] for queue in [*mirrored, "alone"]] == [b"kept"] * 7

    a.ctl("revive")
    eventually(a.endpoint.is_open)
    a.ctl("rebalance")
    assert primaries()[a.name] == 2


def test_probes_pass_only_while_the_node_serves(lab: Lab) -> None:
    node = lab.add_node()
    node.launch()
    node.ctl("wait", "--pid", str(node.pid), "--timeout", "60")
    probes = [
        ["check_running"],
        ["check_local_alarms"],
        ["check_port_connectivity"],
        ["check_port_listener", "5672"],
        ["check_protocol_listener", "amqp"],
        ["check_virtual_hosts"],
    ]
    assert [status_of(node, *probe) for probe in probes] == [0] * len(probes)
    assert "port: 5672, protocol: amqp" in node.ctl("listeners")
    assert node.ctl("server_version", "-q") == node.ctl("version") == "3.13.7\n"
    node.ctl("await_online_nodes", "1")
    assert status_of(node, "await_online_nodes", "2", "--timeout", "1") == 75
    assert status_of(node, "set_disk_free_limit", "lots") == 65

    node.ctl("stop_app")
    assert [status_of(node, *probe) for probe in probes] == [69] * len(probes)
    assert [node.ctl.json(word)["result"] for word in ("is_running", "is_booting")] == [False] * 2


def test_plugins_are_recorded_and_reported_truthfully(lab: Lab) -> None:
    node = lab.add_node(plugins=["rabbitmq_shovel"])

    def plugins(*words: str):
        return node.run(*words, program="rabbitmq-plugins")

    assert plugins("is_enabled", "rabbitmq_management").returncode == 69
    assert "built in and on" in plugins("enable", "--offline", "rabbitmq_management").stdout
    assert plugins("enable", "rabbitmq_prometheus", "rabbitmq_mqtt").returncode == 70
    assert plugins("disable", "rabbitmq_shovel").returncode == 0
    assert (node.home / "enabled_plugins").read_text() == "[rabbitmq_management].\n"
    assert plugins("list", "-e", "-m", "management|hash").stdout.split() == [
        "rabbitmq_consistent_hash_exchange",
        "rabbitmq_management",
        "rabbitmq_management_agent",
    ]
    assert plugins("is_enabled", "rabbitmq_delayed_message_exchange").returncode == 0
    assert plugins("is_enabled", "rabbitmq_management").returncode == 0
    (node.home / "enabled_plugins").write_text("[rabbitmq_shovel].")
    node.start()
    assert "not available in this version of Warren: rabbitmq_shovel" in node.log()
