"""Changes of membership that are refused, nodes that wait, and clusters that part and meet."""

import shutil

from harness import Cluster, becomes, eventually

from .queues import declare, drain, fill, numbered
from .status import complaint, members, names, set_aside, status


def listing(nodes, seconds_of_patience=600):
    key = "cluster_formation.classic_config.nodes"
    listed = "".join(f"{key}.{number} = {node.name}\n" for number, node in enumerate(nodes, 1))
    return f"{listed}cluster_formation.discovery_retry_limit = {seconds_of_patience}\n"


def test_unsafe_changes_are_refused_with_the_reason(lab):
    disc, ram = lab.start_node(), lab.start_node()
    ram.ctl("stop_app")
    assert "must be a disc node" in complaint(ram, "change_cluster_node_type", "ram")
    assert "give one of" in complaint(ram, "join_cluster", "--ram", "--witness", disc.name)
    ram.join(disc, "--ram")

    assert "nothing to force" in complaint(disc, "force_boot")
    assert "stop_app" in complaint(disc, "force_reset")
    assert "running member" in complaint(disc, "forget_cluster_node", ram.name)
    assert f"did you mean '{ram.name}'" in complaint(disc, "forget_cluster_node", ram.name + "x")
    assert status(disc)["is_last_disc_node"]

    disc.ctl("stop_app")
    assert "not a node type" in complaint(disc, "change_cluster_node_type", "floppy")
    assert f"{ram.name} is serving" in complaint(disc, "force_boot")
    assert "last disc node" in complaint(disc, "reset")
    assert "last disc node" in complaint(ram, "forget_cluster_node", disc.name)
    ram.stop()
    assert "no other member serves" in complaint(disc, "reset")
    assert "stores no definitions" in complaint(ram, "force_boot")


def test_a_ram_node_that_stopped_last_names_the_disc_node_that_it_waits_for(lab):
    disc, ram = lab.start_node(), lab.start_node()
    ram.join(disc, "--ram")
    disc.stop()
    ram.stop()
    said = ram.run("-detached", program="rabbitmq-server")
    assert said.returncode == 0
    assert f"a disc node with the latest definitions: start {disc.name}" in said.stdout
    disc.start()
    ram.ctl("await_startup")
    assert status(disc)["running_nodes"] == names(disc, ram)


def test_the_side_that_was_not_forced_yields_when_a_partition_heals(cluster, mirrored):
    forced, second, third = cluster
    fill(forced, mirrored, numbered(5))
    cluster.cut_off(forced)
    eventually(lambda: len(status(forced)["waiting_for"]) == 2)
    forced.ctl("force_boot")
    fill(forced, mirrored, [b"forced"])
    fill(second, mirrored, [b"set aside"])

    cluster.heal()
    for node in (second, third):
        eventually(lambda node=node: set_aside(node, "yield"))
        node.await_serving()
    cluster.await_in_sync(mirrored)
    forced.kill()
    assert drain(third, mirrored) == [*numbered(5), b"forced"]


def test_a_wiped_node_waits_for_its_cluster_instead_of_founding_another(lab):
    first, second = nodes = [lab.add_node() for _ in range(2)]
    for node in nodes:
        node.config_file.write_text(listing(nodes))
    Cluster(nodes).start()
    first.add_administrator()
    declare(second, "orders")
    first.stop()
    second.stop()
    shutil.rmtree(first.data)

    first.launch()
    eventually(lambda: f"cannot reach node {second.name}" in status(first)["explanation"])
    second.start()
    first.await_serving()
    assert members(first) == (names(first, second), [], [])
    assert first.ctl.table("list_queues", "name") == [["orders"]]


def test_a_node_that_has_lost_only_its_messages_does_not_pose_as_intact(node):
    node.stop()
    (store,) = node.data.rglob("store")
    shutil.rmtree(store)
    node.launch()
    assert node.await_exit() == 1
    assert "has lost its 'store' folder" in node.log()


def test_listed_nodes_can_be_started_one_after_another(lab):
    nodes = [lab.add_node() for _ in range(3)]
    for node in reversed(nodes):
        node.config_file.write_text(listing(nodes, seconds_of_patience=1))
        node.start()
    assert members(nodes[0]) == (names(*nodes), [], [])


def test_nine_nodes_form_a_cluster_and_refill_its_five_votes(lab):
    nodes = [lab.add_node() for _ in range(9)]
    for node in nodes:
        node.config_file.write_text(f"{listing(nodes)}warren.shards = 1\n")
    cluster = Cluster(nodes)
    cluster.start()
    voters = status(nodes[0])["voters"]
    assert len(voters) == 5
    for node in nodes:
        if node.name in voters[-2:]:
            node.stop()
    running = {node.name for node in cluster.healthy()}
    becomes(lambda: len(running.intersection(status(nodes[0])["voters"])), 5)


def test_force_boot_founds_a_cluster_without_a_listed_node(lab):
    ram, disc, absent = nodes = [lab.add_node() for _ in range(3)]
    for node in (ram, disc):
        kind = "ram" if node is ram else "disc"
        node.config_file.write_text(f"{listing(nodes)}cluster_formation.node_type = {kind}\n")
        node.launch()
    for node in (ram, disc):
        eventually(lambda node=node: absent.name in status(node)["explanation"])
    assert "only a disc node" in complaint(ram, "force_boot")
    disc.ctl("force_boot")
    ram.await_serving()
    assert members(disc) == (names(disc), names(ram), [])


def test_a_node_is_found_on_its_new_peer_port(cluster, mirrored):
    moved = cluster[2]
    moved.stop()
    moved.env["RABBITMQ_DIST_PORT"] = "25999"
    moved.start()
    cluster.await_in_sync(mirrored)
    cluster[0].restart()
    becomes(lambda: status(cluster[0])["running_nodes"], names(*cluster))
