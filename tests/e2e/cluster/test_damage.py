"""Files that have been damaged, or that are not this Warren's to open."""

import pytest

from harness import becomes, eventually

from .disks import damage, data_files, files_with, overwrite
from .queues import declare, drain, fill, numbered

LAST = b"the last message"


def fill_singly(node, queue, bodies):
    for body in bodies:
        fill(node, queue, [body])


def damage_reports(node):
    return [
        line.split("disk damage: ")[1] for line in node.log().splitlines() if "disk damage" in line
    ]


@pytest.mark.parametrize(("stop", "whole_block"), [("kill", False), ("stop", True)])
def test_a_lone_node_reports_the_loss_of_its_last_message_exactly(node, stop, whole_block):
    for queue in ("invoices", "orders"):
        declare(node, queue)
        fill(node, queue, numbered(5))
    fill(node, "orders", [LAST])
    getattr(node, stop)()
    damage(node, LAST, whole_block)
    node.start()
    assert damage_reports(node) == [
        "this node's copy of queue 'orders' in vhost '/' has lost 1 message. "
        "There is no other in-sync copy, so it goes on with the rest"
    ]
    assert drain(node, "orders") == drain(node, "invoices") == numbered(5)


def test_a_lone_node_skips_a_bad_block_of_a_backlog_and_counts_it(node):
    bodies = numbered(200, size=10_000)
    declare(node, "orders")
    fill(node, "orders", bodies)
    node.restart()
    node.stop()
    damage(node, bodies[100][:100])
    node.start()
    received = []
    with node.connect() as connection:
        channel = connection.channel()
        while bodies[-1] not in received:
            received.append(eventually(lambda: channel.basic_get("orders", auto_ack=True)[2]))
    lost = [body for body in bodies if body not in received]
    assert bodies[100] in lost and set(received) <= set(bodies)
    assert f"queue 'orders' in vhost '/' has lost {len(lost)} messages." in node.log()


def test_a_queue_made_after_damage_to_the_log_is_not_suspected(lab):
    node = lab.add_node()
    node.env["WARREN_SHARDS"] = "1"
    node.start()
    node.add_administrator()
    declare(node, "orders")
    fill_singly(node, "orders", [b"first", LAST])
    node.kill()
    damage(node, LAST, whole_block=True)
    node.start()
    assert "queue 'orders' in vhost '/' may have lost an unknown number of messages" in node.log()
    declare(node, "later")
    node.restart()
    assert drain(node, "orders") == [b"first"]
    assert "'later'" not in node.log() and node.log().count("no other in-sync copy;") == 2


def test_a_primary_that_lost_its_last_message_is_repaired_from_a_mirror(cluster, mirrored):
    primary = cluster.placement(mirrored).primary
    fill_singly(primary, mirrored, [b"first", LAST])
    cluster.kill()
    damage(primary, LAST)
    cluster.start()
    eventually(lambda: files_with(primary, LAST))
    cluster.await_in_sync(mirrored)
    assert "has lost 1 message. It will be repaired from a replica" in primary.log()
    for other in cluster.others(primary):
        other.stop()
    assert drain(primary, mirrored) == [b"first", LAST]


def test_a_primary_that_cannot_be_sure_of_its_last_write_lets_a_mirror_lead(cluster, mirrored):
    primary = cluster.placement(mirrored).primary
    fill_singly(primary, mirrored, [b"first", LAST])
    cluster.kill()
    # Without the seal, which a power cut may hold back, the damage looks like a torn write.
    damage(primary, LAST)
    for seal in data_files(primary, "seal"):
        seal.unlink()
    cluster.start()
    assert cluster.await_in_sync(mirrored).primary is not primary
    assert drain(primary, mirrored) == [b"first", LAST]


def test_losing_a_queues_definition_does_not_delete_its_messages(node):
    declare(node, "queue-that-is-forgotten")
    fill(node, "queue-that-is-forgotten", [LAST])
    declare(node, "orders")
    fill(node, "orders", numbered(5))
    node.kill()
    damage(node, b"queue-that-is-forgotten")
    node.start()
    assert "this node's copy of the definitions has lost 1 record." in node.log()
    for _ in range(2):
        node.restart()
    assert node.ctl.table("list_queues", "name", "messages") == [["orders", "5"]]
    assert files_with(node, LAST)


def crc32c(data):
    value = 0xFFFFFFFF
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value ^ 0xFFFFFFFF


def test_a_newer_format_of_any_file_is_refused_and_nothing_is_changed(node):
    node.restart()
    declare(node, "orders")
    node.stop()
    node.env["WARREN_SHARDS"] = "5"
    for kind in ("identity", "journal", "checkpoint-1", "seal", "wal-0", "*.messages"):
        path = data_files(node, kind)[0]
        original = path.read_bytes()[:16]
        newer = original[:8] + (2).to_bytes(4, "little")
        overwrite(path, 0, newer + crc32c(newer).to_bytes(4, "little"))
        before = {each: each.stat().st_mtime_ns for each in data_files(node)}
        node.launch()
        assert node.await_exit() != 0
        refusal = f"{path.name} has format version 2, but this Warren reads only up to 1"
        assert refusal in node.log()
        assert {each: each.stat().st_mtime_ns for each in data_files(node)} == before
        overwrite(path, 0, original)
    node.start()


def test_a_second_process_cannot_open_the_data_folder(lab, node):
    second = lab.add_node()
    second.env["RABBITMQ_MNESIA_DIR"] = str(node.data / node.name)
    second.launch()
    assert second.await_exit() != 0
    assert f"the data folder {node.data / node.name} is in use by another process" in second.log()


def test_a_node_that_becomes_a_ram_node_keeps_no_definitions_on_disk(cluster, mirrored):
    changed = cluster[2]
    cluster.ctl("add_user", "a-rather-secret-user", "password")
    fill(changed, mirrored, numbered(100, size=1000))
    assert files_with(changed, b"a-rather-secret-user")
    changed.ctl("stop_app")
    changed.ctl("change_cluster_node_type", "ram")
    changed.ctl("start_app")
    becomes(lambda: files_with(changed, b"a-rather-secret-user"), [])
