"""Exporting and importing definitions, and the limits and parameters among them."""

import json
from pathlib import Path

import pika
import pytest

from harness import PASSWORD, USER, Cluster, Lab, Node, eventually

# Written by `rabbitmqctl export_definitions` of that version. Ann's password is "secret".
RABBITMQ_EXPORT = Path(__file__).with_name("rabbitmq-3.13.7-export.json")


def exported(node: Node):
    return json.loads(node.ctl("export_definitions", "-"))


def test_rabbitmqs_export_imports_whole_and_comes_out_again(lab: Lab) -> None:
    first, second = lab.start_node(), lab.start_node()
    saved_on_windows = first.home / "definitions.json"
    saved_on_windows.write_text(RABBITMQ_EXPORT.read_text(), "utf-8-sig", newline="\r\n")
    first.ctl("import_definitions", str(saved_on_windows))

    with first.connect(user="ann", password="secret") as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.basic_publish("amq.match", "", b"", pika.BasicProperties(headers={"a": 1}))
    assert first.ctl.table("list_queues", "name,type,messages,effective_policy_definition") == [
        ["orders", "classic", "0", '{"ha-mode":"all","max-length":100}'],
        ["votes", "quorum", "1", '{"max-length":100}'],
    ]
    assert first.ctl("list_vhost_limits", "-q") == '{"max-queues":7}\n'

    copy = first.home / "copy.json"
    first.ctl("export_definitions", str(copy))
    assert copy.stat().st_mode & 0o777 == 0o600
    assert second.run("import_definitions", stdin=copy.read_text()).returncode == 0
    assert exported(second) == exported(first)


def test_an_invalid_file_changes_nothing_and_the_entry_is_named(node: Node) -> None:
    before = exported(node)
    definitions = json.loads(RABBITMQ_EXPORT.read_text())
    definitions["bindings"][1]["source"] = "missing"
    done = node.run("import_definitions", stdin=json.dumps(definitions))
    assert done.returncode == 69
    assert "bindings[1] 'orders': no exchange 'missing'" in done.stderr
    assert node.run("import_definitions", stdin="{").returncode == 65
    assert node.run("import_definitions", "missing.json").returncode == 65
    assert exported(node) == before


def test_load_definitions_replaces_the_default_user_and_runs_at_each_start(lab: Lab) -> None:
    node = lab.add_node()
    folder = node.home / "definitions"
    folder.mkdir()
    node.config_file.write_text(f"load_definitions = {folder}\n")
    (folder / "a.json").write_text('{"queues": [{"name": "orders"}]}')
    node.launch()
    assert node.await_exit() == 1
    assert "a.json: queues[0] 'orders'" in node.log()

    users = [{"name": USER, "password": PASSWORD}]
    (folder / "b.json").write_text(json.dumps({"vhosts": [{"name": "/"}], "users": users}))
    node.start()
    assert node.ctl.table("list_users") == [[USER, "[]"]]
    node.ctl("delete_queue", "orders")
    node.restart()
    assert node.ctl.table("list_queues", "name") == [["orders"]]


@pytest.mark.threads
def test_limits_count_across_the_cluster(cluster: Cluster) -> None:
    a, b, c = cluster
    on_a = a.connect()
    c.ctl("set_vhost_limits", '{"max-connections": 2, "max-queues": 1}')
    c.ctl("set_user_limits", USER, '{"max-channels": 1}')
    on_b = b.connect()
    channel = on_a.channel()
    channel.queue_declare("only")
    with pytest.raises(pika.exceptions.AMQPConnectionError, match=r"limit \(2\) is reached"):
        c.connect()
    with pytest.raises(pika.exceptions.ConnectionClosedByBroker, match=r"user limit of \(1\)"):
        on_b.channel()
    with pytest.raises(pika.exceptions.ChannelClosedByBroker, match="406.*queue limit"):
        channel.queue_declare("another")

    def admitted() -> pika.BlockingConnection | None:
        try:
            return c.connect()
        except pika.exceptions.AMQPConnectionError:
            return None

    c.ctl("set_user_limits", USER, '{"max-connections": 1}')
    assert not admitted()
    a.kill()
    eventually(admitted)


def test_parameters_and_the_clusters_name(node: Node) -> None:
    node.ctl("set_cluster_name", "payments")
    node.ctl("set_global_parameter", "owner", '{"team": ["ops"]}')
    node.ctl("set_parameter", "vhost-limits", "limits", '{"max-queues": 3}')
    node.restart()
    assert node.ctl.json("cluster_status")["cluster_name"] == "payments"
    with node.connect() as connection:
        assert connection._impl.server_properties["cluster_name"] == "payments"
    assert node.ctl.table("list_global_parameters") == [
        ["cluster_name", '"payments"'],
        ["owner", '{"team":["ops"]}'],
    ]
    assert node.ctl.table("list_parameters") == [["vhost-limits", "limits", '{"max-queues":3}']]
    assert node.ctl.table("list_vhost_limits", "--global") == [["/", '{"max-queues":3}']]

    node.ctl("clear_parameter", "vhost-limits", "limits")
    node.ctl("clear_global_parameter", "cluster_name")
    assert node.ctl.table("list_parameters") == []
    assert node.ctl.json("cluster_status")["cluster_name"] == node.name
    done = node.run("set_parameter", "federation-upstream", "origin", '{"uri": "amqp://"}')
    assert (done.returncode, "has no federation" in done.stderr) == (69, True)
