"""Seeing, closing and holding back the clients of a whole cluster."""

import pika
import pytest

from harness import USER, Cluster, Lab, Node, becomes, eventually


def reason_for_closing(connection: pika.BlockingConnection) -> str:
    with pytest.raises(pika.exceptions.ConnectionClosedByBroker) as closed:
        connection.sleep(60)
    return closed.value.reply_text


@pytest.mark.threads
def test_any_node_lists_and_closes_the_clients_of_all(cluster: Cluster) -> None:
    a, b, c = cluster
    on_a, on_b, on_c = (node.connect() for node in cluster)
    channel = on_b.channel()
    channel.confirm_delivery()
    channel.queue_declare("jobs")
    for body in (b"one", b"three"):
        channel.basic_publish("", "jobs", body)
    channel.basic_qos(prefetch_count=1)
    channel.basic_consume("jobs", print, consumer_tag="worker", arguments={"x-priority": 2})

    assert sorted(c.ctl.table("list_connections", "node,user,state,channels")) == [
        [node.name, USER, "running", "1" if node is b else "0"] for node in cluster
    ]
    columns = "consumer_count,messages_unacknowledged,confirm"
    becomes(lambda: c.ctl.table("list_channels", columns), [["1", "1", "true"]])
    ((channel_pid, connection_pid),) = c.ctl.table("list_channels", "pid,connection")
    assert a.ctl.table("list_consumers") == [
        ["jobs", channel_pid, "worker", "true", "1", "true", '[{"x-priority",2}]']
    ]
    assert a.ctl.table("list_queues", "message_bytes,message_bytes_ready") == [["8", "5"]]

    assert a.run("close_connection", "<nonsense>", "why").returncode == 65
    a.ctl("close_connection", connection_pid, "by pid")
    assert reason_for_closing(on_b) == "CONNECTION_FORCED - by pid"
    a.ctl("close_all_connections", "on this node")
    assert reason_for_closing(on_a) == "CONNECTION_FORCED - on this node"
    a.kill()
    assert b.ctl.table("list_connections", "node") == [[c.name]]
    b.ctl("close_all_user_connections", USER, "by user")
    assert reason_for_closing(on_c) == "CONNECTION_FORCED - by user"


@pytest.mark.threads
def test_an_alarm_on_one_node_blocks_publishers_on_all_but_no_consumer(cluster: Cluster) -> None:
    a, b, c = cluster
    publisher = a.connect()
    news = []
    publisher.add_on_connection_blocked_callback(lambda _, frame: news.append(frame.method.reason))
    publisher.add_on_connection_unblocked_callback(lambda *_: news.append("unblocked"))
    publishing, consuming = publisher.channel(), b.connect().channel()
    publishing.queue_declare("jobs")
    publishing.basic_publish("", "jobs", b"before")
    becomes(lambda: a.ctl.table("list_queues", "messages"), [["1"]])

    c.ctl("set_vm_memory_high_watermark", "0")
    becomes(lambda: a.ctl.table("list_connections", "state"), [["blocking"]] * 2)
    publishing.basic_publish("", "jobs", b"during")
    becomes(lambda: publisher.process_data_events() or news, ["low on memory"])
    assert [consuming.basic_get("jobs", auto_ack=True)[2] for _ in range(2)] == [b"before", None]
    alarm = {"type": "resource_limit", "resource": "memory", "node": c.name}
    assert a.ctl.json("cluster_status")["alarms"] == c.ctl.json("status")["alarms"] == [alarm]
    assert f"Memory alarm on node {c.name}" in a.ctl("cluster_status")
    assert [a.run(check).returncode for check in ("check_alarms", "check_local_alarms")] == [69, 0]

    c.ctl("set_vm_memory_high_watermark", "absolute", "100GB")
    becomes(lambda: publisher.process_data_events() or news[1:], ["unblocked"])
    assert eventually(lambda: consuming.basic_get("jobs", auto_ack=True)[2]) == b"during"


def test_an_alarm_reaches_a_node_that_starts_later_and_ends_with_its_node(lab: Lab) -> None:
    a, _, full = lab.start_cluster()
    full.config_file.write_text("disk_free_limit.absolute = 1000000GB\n")
    full.restart()
    a.restart()
    with a.connect():
        becomes(lambda: a.ctl.table("list_connections", "state"), [["blocking"]])
        assert "disk alarm" in full.log()
        full.kill()
        becomes(lambda: a.ctl.table("list_connections", "state"), [["running"]])


def test_the_listing_shows_which_single_active_consumer_is_the_active_one(node: Node) -> None:
    channel = node.connect().channel()
    channel.queue_declare("jobs", arguments={"x-single-active-consumer": True})
    for tag in ("first", "second"):
        channel.basic_consume("jobs", lambda *_: None, consumer_tag=tag)
    listing = ("list_consumers", "consumer_tag", "active")
    assert node.ctl.table(*listing) == [["first", "true"], ["second", "false"]]
    channel.basic_cancel("first")
    assert node.ctl.table(*listing) == [["second", "true"]]
