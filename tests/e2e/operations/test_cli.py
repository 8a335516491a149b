"""rabbitmqctl and rabbitmq-server, as an operator's scripts use them."""

import json
import os
import re
import socket
from pathlib import Path

import pika
import pytest

from harness import Cluster, Lab, Node, becomes, eventually


def refusal(node: Node, *words: str) -> tuple[int, str]:
    done = node.run(*words)
    return done.returncode, done.stderr


def fill(node: Node, queue: str, count: int) -> None:
    with node.connect() as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.queue_declare(queue, durable=True, arguments={"x-max-length": 9})
        for _ in range(count):
            channel.basic_publish("", queue, b"body", pika.BasicProperties(delivery_mode=2))


def test_failures_have_rabbitmqs_exit_codes(node: Node) -> None:
    for code, *words in [
        (64, "no_such_command"),
        (64, "join_cluster", "rabbit@elsewhere"),
        (64, "delete_queue", "missing"),
        (65, "delete_vhost", "missing"),
        (65, "authenticate_user", "guest", "wrong"),
        (65, "set_policy", "p", ".*", "{"),
        (67, "delete_user", "missing"),
        (69, "set_policy", "p", "(", '{"max-length":1}'),
        (69, "-n", "hare", "stop"),
        (69, "--erlang-cookie", "wrong", "ping"),
        (70, "add_user", "guest", "again"),
    ]:
        assert node.run(*map(str, words)).returncode == code, words
    assert node.running


def test_users_and_permissions(node: Node) -> None:
    assert node.run("add_user", "ann", stdin="from stdin\n").returncode == 0
    node.ctl("authenticate_user", "ann", "from stdin")
    node.ctl("clear_password", "ann")
    assert node.run("authenticate_user", "ann", "from stdin").returncode == 65

    node.ctl("add_vhost", "v", "--description", "a note", "--tags", "a, b")
    node.ctl("trace_on", "-p", "v")
    listed = node.ctl.table("list_vhosts", "name", "tracing", "description", "tags")
    assert ["v", "true", "a note", "[a, b]"] in listed
    node.ctl("set_permissions", "-p", "v", "ann", "c", "w", "r")
    node.ctl("set_topic_permissions", "-p", "v", "ann", "amq.topic", "w", "r")
    assert node.ctl.table("list_user_permissions", "ann") == [["v", "c", "w", "r"]]
    assert node.ctl.table("list_topic_permissions", "-p", "v") == [["ann", "amq.topic", "w", "r"]]
    node.ctl("clear_topic_permissions", "-p", "v", "ann")
    assert node.ctl.table("list_user_topic_permissions", "ann") == []


def test_queues_are_listed_purged_and_deleted(node: Node) -> None:
    fill(node, "a\tb", 3)
    node.ctl("set_operator_policy", "cap", ".*", '{"max-length":5}', "2")
    assert node.ctl.table("list_operator_policies") == [
        ["/", "cap", ".*", "all", '{"max-length":5}', "2"]
    ]
    columns = re.findall(r"\w+", node.ctl("help", "list_queues").split(":", 2)[2].split("Opt")[0])
    columns = [column for column in columns if column not in ("Other", "columns")]
    (row,) = node.ctl.json("list_queues", *columns)
    assert list(row) == columns
    assert (row["name"], row["messages"], row["leader"]) == ("a\tb", 3, node.name)
    assert (row["state"], row["operator_policy"]) == ("running", "cap")
    assert node.ctl.table("list_bindings") == [["", "exchange", r"a\tb", "queue", r"a\tb", "[]"]]
    assert ["amq.topic", "topic"] in node.ctl.table("list_exchanges")

    assert "is not empty" in refusal(node, "delete_queue", "a\tb", "--if-empty")[1]
    node.ctl("purge_queue", "a\tb")
    node.ctl("delete_queue", "a\tb", "--if-empty")
    assert node.ctl.table("list_queues") == []


def test_a_queue_on_a_dead_node_is_down_and_can_be_deleted(cluster: Cluster) -> None:
    fill(cluster[2], "orders", 1)
    cluster[2].kill()
    becomes(lambda: cluster.ctl.table("list_queues", "state", "messages"), [["down", ""]])
    cluster.ctl("delete_queue", "orders")
    assert cluster.ctl.table("list_queues") == []


@pytest.mark.threads
def test_joining_never_loses_data(lab: Lab) -> None:
    member, joiner, stranger = lab.start_node(), lab.start_node(), lab.start_node()
    fill(joiner, "orders", 2)
    joiner.ctl("stop_app")
    assert "holds 2 messages" in refusal(joiner, "join_cluster", member.name)[1]
    joiner.ctl("start_app")
    joiner.ctl("purge_queue", "orders")

    joiner.ctl("stop_app")
    assert refusal(joiner, "join_cluster", f"hare@{member.host.name}")[0] == 69
    aside = joiner.ctl("join_cluster", member.name).split()[-1]
    assert any(Path(aside).iterdir())
    assert "already a member" in joiner.ctl("join_cluster", member.name)
    assert "another cluster" in refusal(joiner, "join_cluster", stranger.name)[1]
    joiner.stop()
    folder = Path(aside).parent
    (folder / "current").rename(folder / "joining")  # As a crash in mid-join leaves it.
    joiner.start()
    assert joiner.ctl.json("cluster_status")["running_nodes"] == [member.name, joiner.name]


def test_a_waiting_node_says_whom_it_waits_for(lab: Lab) -> None:
    first, last = lab.start_cluster(2)
    first.stop()
    last.stop()
    started = first.run("-detached", program="rabbitmq-server")
    assert started.returncode == 0 and f"waiting for {last.name}" in started.stdout
    assert first.ctl.json("status")["waiting_for"] == [last.name]
    code, message = refusal(first, "await_startup", "--timeout", "1")
    assert code == 75 and last.name in message

    last.start()
    first.ctl("await_startup")
    first.ctl("stop_app")
    status = first.ctl.json("cluster_status")
    assert (status["state"], status["disk_nodes"]) == ("stopped", [first.name, last.name])
    first.ctl("shutdown")
    assert refusal(first, "ping")[0] == 69


def test_a_failed_boot_exits_with_its_cause(lab: Lab) -> None:
    node = lab.add_node("heartbeat = 5\nframe_mux = 8192\n")
    failed = node.run(program="rabbitmq-server")
    assert failed.returncode == 78
    assert "rabbitmq.conf:2" in failed.stderr and "'frame_max'" in failed.stderr

    node.config_file.write_text("")
    with node.host.entered(), socket.create_server(("", 5672)):
        failed = node.run("-detached", program="rabbitmq-server")
    assert failed.returncode == 1 and "5672" in failed.stderr


def test_settings_reach_the_node(lab: Lab) -> None:
    node = lab.add_node("listeners.tcp.a = 5680\ndefault_user = ann\ndefault_vhost = v\n")
    node.env["WARREN_SHARDS"] = "3"
    node.launch()
    node.ctl("await_startup")
    status = json.loads(node.ctl("status", "--formatter=json"))
    assert (status["pid"], status["shards"]) == (node.pid, 3)
    assert [listener["port"] for listener in status["listeners"]] == [25672, 5680, 15672, 15692]
    assert node.ctl.table("list_user_permissions", "ann") == [["v", ".*", ".*", ".*"]]
    assert "running already" in node.run(program="rabbitmq-server").stderr
    assert eventually(lambda: os.path.getsize(status["log_files"][0]))


def test_a_second_node_on_a_host_is_found_by_its_name(node: Node) -> None:
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(node.env, "RABBITMQ_NODENAME", "hare")
        patch.setitem(node.env, "RABBITMQ_NODE_PORT", "5673")
        assert node.run("-detached", program="rabbitmq-server").returncode == 0
    assert node.ctl.json("-n", "hare", "status")["node"] == f"hare@{node.host.name}"
    node.ctl("-n", "hare", "stop", "--timeout", "infinity")
    assert f"the node on that port is {node.name}" in refusal(node, "-n", "hare", "ping")[1]
