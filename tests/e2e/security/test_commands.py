"""Every command of the command line, with the right cookie, a wrong one and none."""

import json
import re

import pytest

# Each works on the node as the ones before it have left it. A number is its exit status.
NEED_THE_COOKIE = """
    ping
    status
    cluster_status
    await_startup
    wait
    await_online_nodes 1
    check_running
    is_running
    is_booting
    check_virtual_hosts
    alarms
    check_alarms
    check_local_alarms
    listeners
    check_port_listener 5672
    check_protocol_listener amqp
    check_port_connectivity
    server_version
    set_vm_memory_high_watermark 0.7
    set_disk_free_limit 1MB
    set_log_level info
    rotate_logs
    add_user ann password
    change_password tester other
    authenticate_user tester other
    clear_password tester
    set_user_tags tester monitoring
    list_users
    add_vhost other
    list_vhosts
    trace_on
    trace_off
    set_permissions tester a b c
    list_permissions
    list_user_permissions tester
    set_topic_permissions tester amq.topic a b
    list_topic_permissions
    list_user_topic_permissions tester
    clear_topic_permissions tester
    set_policy p ^none$ {"max-length":1}
    list_policies
    clear_policy p
    set_operator_policy p ^none$ {"max-length":1}
    list_operator_policies
    clear_operator_policy p
    set_cluster_name renamed
    set_parameter vhost-limits limits {"max-queues":9}
    list_parameters
    clear_parameter vhost-limits limits
    set_global_parameter g 1
    list_global_parameters
    clear_global_parameter g
    set_vhost_limits {"max-queues":9}
    list_vhost_limits
    clear_vhost_limits
    set_user_limits tester {"max-channels":9}
    list_user_limits --global
    clear_user_limits tester all
    export_definitions -
    import_definitions
    list_queues
    list_exchanges
    list_bindings
    list_connections
    list_channels
    list_consumers
    sync_queue mirrored
    cancel_sync_queue mirrored
    quorum_status quorum
    rebalance
    check_if_node_is_quorum_critical
    check_if_node_is_mirror_sync_critical
    close_connection PID why
    close_all_user_connections tester why
    close_all_connections why
    purge_queue mirrored
    delete_queue mirrored
    clear_permissions tester
    delete_user tester
    delete_vhost confidential
    enable --online rabbitmq_prometheus
    disable --online rabbitmq_prometheus
    drain
    revive
    69 forget_cluster_node absent@localhost:1
    stop_app
    change_cluster_node_type disc
    69 join_cluster absent@localhost:1
    force_boot
    reset
    force_reset
    start_app
    stop
    shutdown
"""

# These ask no node: they use only the caller's own files.
LOCAL = """
    version
    hash_password password
    is_enabled rabbitmq_consistent_hash_exchange
    list
"""

IMPORT = json.dumps({"vhosts": [{"name": "imported"}]})


def commands(table):
    """Each command's words, and its exit status with the right cookie."""
    for line in table.strip().splitlines():
        words = line.split()
        yield (words[1:], int(words[0])) if words[0].isdigit() else (words, 0)


@pytest.fixture
def client(node):
    """Gives the node something for every command to act on."""
    node.ctl("add_vhost", "confidential")
    node.ctl.set_policy("mirror", "^mirrored$", {"ha-mode": "all"})
    channel = node.connect().channel()
    channel.confirm_delivery()
    channel.queue_declare("mirrored", durable=True)
    channel.queue_declare("quorum", durable=True, arguments={"x-queue-type": "quorum"})
    channel.basic_publish("", "mirrored", b"kept")
    return channel


def state_of(node):
    status = node.ctl.json("status")
    return (
        [status[key] for key in ("state", "is_under_maintenance", "disk_free_limit")],
        status["vm_memory_high_watermark_limit"],
        node.ctl("export_definitions", "-"),
        node.ctl("listeners"),
        node.ctl("list_queues"),
        node.ctl("list_vhosts", "name", "tracing"),
        node.ctl("list_connections", "pid"),
    )


def test_every_command_has_an_expectation(lab):
    offered = re.findall(r"^  ([a-z_]+)\b", lab.add_node().run("help").stdout, re.MULTILINE)
    assert sorted(words[0] for words, _ in commands(NEED_THE_COOKIE + LOCAL.lstrip())) == sorted(
        set(offered) - {"help"}
    )


@pytest.mark.parametrize("cookie", ["wrong", "none"])
def test_without_the_cookie_no_command_learns_or_changes_anything(lab, node, client, cookie):
    stranger = lab.add_node()
    stranger.set_cookie("another-cookie-altogether")
    if cookie == "none":
        (stranger.home / ".erlang.cookie").unlink()
    before = state_of(node)
    for words, _ in commands(NEED_THE_COOKIE):
        # These two go on trying, since a node that is about to start may yet make the cookie.
        patience = ["-t", "1"] if words[0] in ("wait", "await_startup") else []
        done = stranger.run("-q", "-n", node.name, *patience, *words, stdin=IMPORT)
        assert done.returncode != 0 and done.stdout == "", words
        assert "cookie" in done.stderr, words
    for words, _ in commands(LOCAL):
        assert stranger.run("-n", node.name, *words).returncode == 0, words
    assert state_of(node) == before
    assert not (node.home / "enabled_plugins").exists()
    assert client.basic_get("mirrored")[2] == b"kept"


def test_with_the_cookie_every_command_reaches_the_node(lab, node, client):
    operator = lab.add_node()
    pid = node.ctl.table("list_connections", "pid")[0][0]
    for words, status in commands(NEED_THE_COOKIE):
        words = [pid if word == "PID" else word for word in words]
        if not node.running:
            node.start()
        done = operator.run("-n", node.name, *words, stdin=IMPORT)
        assert done.returncode == status, (words, done.stderr)
        assert "cookie" not in done.stderr, words
        if words[0] in ("stop", "shutdown"):
            assert node.await_exit() == 0
