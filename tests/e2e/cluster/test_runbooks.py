"""Runs the commands of docs/clustering.md and docs/recovery.md as they are written."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE_SECONDS, Cluster, becomes, eventually
from harness.isolation import add_host_name

from .queues import channel_on, declare, drain, fill, numbered
from .status import complaint, members, names, set_aside, status

DOCS = Path(__file__).resolve().parents[3] / "docs"
HOSTS = ("one", "two", "three")


def examples():
    """The code block of each section that has one, by heading."""
    text = "".join((DOCS / page).read_text() for page in ("clustering.md", "recovery.md"))
    return {
        section.partition("\n")[0]: "".join(blocks)
        for section in re.split(r"^## ", text, flags=re.MULTILINE)
        if (blocks := re.findall(r"^```\w+\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
    }


def example(heading, nodes):
    text = examples()[heading]
    for host, node in zip(HOSTS, nodes, strict=False):
        text = text.replace(f"rabbit@{host}", node.name)
    return text


@pytest.fixture
def follow(sbin):
    """Runs a section's commands, each on the host that it names, and returns what they print."""

    def run(heading, nodes):
        printed = ""
        for part in example(heading, nodes).split("# on ")[1:]:
            host, _, script = part.partition("\n")
            node = nodes[HOSTS.index(host)]
            done = subprocess.run(
                [*node.host.enter, "sh", "-ec", script],
                env={**node.env, "PATH": f"{sbin}:{node.env['PATH']}"},
                cwd=node.home,
                capture_output=True,
                text=True,
                timeout=2 * PATIENCE_SECONDS,
            )
            assert done.returncode == 0, f"{script}{done.stdout}{done.stderr}"
            printed += done.stdout
        return printed

    return run


def test_every_example_is_run():
    source = Path(__file__).read_text()
    assert [heading for heading in examples() if f'"{heading}"' not in source] == []


def test_joining_keeps_the_definitions_that_a_node_had(lab, follow):
    one, two, three = nodes = [lab.start_node() for _ in HOSTS]
    declare(two, "from-before")
    follow("Joining", nodes)
    assert members(one) == (names(one, two), names(three), [])

    (aside,) = set_aside(two, "join")
    two.ctl("import_definitions", f"{aside}/definitions.json")
    assert three.ctl.table("list_queues", "name") == [["from-before"]]


def test_a_witness_lets_the_survivor_of_two_take_over(lab, follow):
    one, two = pair = lab.start_cluster(2)
    witness = lab.start_node()
    follow("Two nodes and a witness", [one, two, witness])
    assert members(two) == (names(one, two), [], names(witness))
    assert "is a witness" in complaint(witness, "list_queues")
    pair.set_policy("mirror", ".*", {"ha-mode": "all"})
    declare(one, "orders")
    fill(one, "orders", numbered(10))
    pair.await_in_sync("orders")

    witness.stop()
    assert "votes as a witness" in witness.run("-detached", program="rabbitmq-server").stdout
    witness.ctl("await_startup")
    witness.ctl("check_running")
    assert not witness.endpoint.is_open()
    one.kill()
    assert drain(two, "orders") == numbered(10)


@pytest.mark.threads
def test_nodes_started_together_form_one_cluster(lab):
    nodes = [lab.add_node() for _ in HOSTS]
    for node in nodes:
        node.config_file.write_text(example("Forming a cluster from the configuration", nodes))
    Cluster(nodes).start()
    for node in nodes:
        assert members(node) == (names(*nodes), [], [])


def test_nodes_found_by_dns_form_one_cluster(lab):
    name = f"{lab.folder.name}.internal"
    config = example("Forming a cluster from DNS", []).replace("brokers.internal", name)
    nodes = [lab.add_node(config) for _ in HOSTS]
    for node in reversed(nodes):
        node.env["RESOLV_MULTI"] = "on"  # Gives every address that /etc/hosts has for a name.
        add_host_name(name, node.host.address)
        node.launch()
        if node is nodes[-1]:
            eventually(lambda: "1 of 3 have answered" in status(nodes[-1])["explanation"])
    for node in nodes:
        node.await_serving()
    assert members(nodes[0]) == (names(*nodes), [], [])


def test_cluster_status_says_whether_a_node_can_stop(cluster, mirrored, follow):
    _, two, three = cluster
    assert follow("Can I stop this node now?", cluster).endswith("stop now?\n\nYes\n")
    declare(two, "solitary")
    three.stop()
    printed = follow("Can I stop this node now?", cluster)
    assert "stop with this node\n\nsolitary in vhost /: 1 of 1 copies in sync\n\n" in printed
    assert printed.endswith(f"than wanted\n\n{mirrored} in vhost /: 2 of 3 copies in sync\n")
    assert (status(two)["safe_to_stop"], status(cluster[0])["safe_to_stop"]) == (False, True)


def test_a_node_keeps_its_queues_as_a_ram_node_and_loses_them_by_leaving(cluster, follow):
    one, two, three = cluster
    declare(three, "orders")
    fill(three, "orders", numbered(10))
    follow("Changing a node's type", cluster)
    assert members(one) == (names(one, two), names(three), [])
    assert drain(one, "orders") == numbered(10)

    follow("Leaving", cluster)
    assert (members(one), members(three)) == ((names(one, two), [], []), (names(three), [], []))
    assert two.ctl.table("list_queues") == []


def test_a_removed_node_leaves_its_mirrored_queues_behind(cluster, mirrored, follow):
    one, two, three = cluster
    fill(three, mirrored, numbered(10))
    follow("Removing a node from another", cluster)
    assert members(two) == (names(one, two), [], [])
    three.ctl("join_cluster", two.name)
    three.ctl("start_app")
    assert drain(three, mirrored) == numbered(10)


@pytest.mark.threads
def test_the_survivor_of_two_keeps_even_its_transient_messages(lab, follow):
    one, two = pair = lab.start_cluster(2)
    pair.set_policy("mirror", ".*", {"ha-mode": "all"})
    declare(two, "orders")
    pair.await_in_sync("orders")
    with channel_on(two) as channel:
        channel.confirm_delivery()
        for body in numbered(10):
            channel.basic_publish("", "orders", body)
    two.kill()

    assert "`rabbitmqctl force_boot` on this node" in follow("The survivor of two", pair)
    assert drain(one, "orders") == numbered(10)
    fill(one, "orders", [b"since"])
    two.start()
    pair.await_in_sync("orders")
    one.stop()
    assert drain(two, "orders") == [b"since"]


def test_the_node_that_stopped_last_yields_and_its_copy_can_be_read(lab, follow):
    one, two = pair = lab.start_cluster(2)
    one.stop()
    declare(two, "only-on-two")
    fill(two, "only-on-two", numbered(3))
    two.stop()
    follow("The last node to stop cannot start", [two, one])
    two.start()
    assert two.ctl.table("list_queues") == []
    (aside,) = set_aside(two, "yield")
    assert aside in two.log()

    two.stop()
    assert "only-on-two\t3\n" in follow("Reading a copy that was set aside", pair)
    rescued = json.loads((two.home / "rescue.json").read_text())
    assert [queue["name"] for queue in rescued["queues"]] == ["only-on-two"]
    assert status(one)["set_aside"] == []


def test_the_first_node_to_stop_goes_on_alone(cluster, mirrored, follow):
    one, _, three = cluster
    fill(one, mirrored, numbered(10))
    declare(three, "lost")
    for node in cluster:
        node.stop()
    follow("The other nodes are gone for good", cluster)
    assert members(one) == (names(one), [], [])
    assert one.ctl.table("list_queues") == [[mirrored, "10"]]

    three.launch()
    assert three.await_exit() == 1
    assert "has been forgotten by its cluster" in three.log()


def test_a_node_with_a_damaged_controller_replaces_itself(cluster, mirrored, follow):
    one, _, three = cluster
    fill(one, mirrored, numbered(10))
    three.stop()
    (three.data / three.name / "current/controller/journal").write_bytes(b"damage")
    three.launch()
    assert three.await_exit() == 1
    assert "force_reset" in three.log()

    follow("A node has lost its data", cluster)
    assert set_aside(three, "reset")
    assert status(one)["voters"] == names(*cluster)
    becomes(lambda: len(cluster.placement(mirrored).mirrors), 2)
    assert drain(three, mirrored) == numbered(10)
