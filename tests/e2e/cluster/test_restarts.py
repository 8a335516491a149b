"""Nodes that were away come back by themselves, with everything."""

import pytest

from harness import becomes

from .queues import channel_on, declare, depth, drain, fill, numbered, take
from .traffic import Traffic


@pytest.mark.threads
def test_a_rolling_restart_disturbs_only_each_nodes_own_clients(cluster, mirrored):
    with Traffic(cluster, mirrored) as traffic:
        for node in cluster:
            traffic.expect_trouble_on(node)
            node.stop()
            traffic.await_progress()
            node.start()
            cluster.await_in_sync(mirrored)
            traffic.connect(node)
        traffic.finish()


@pytest.mark.threads
def test_a_returning_node_catches_up_with_a_backlog(cluster):
    # With two copies, whatever is left in the end must have come from the node that returned.
    keeper, returning, bystander = cluster
    policy = {"ha-mode": "nodes", "ha-params": [keeper.name, returning.name]}
    cluster.set_policy("pair", "^orders$", policy)
    declare(keeper, "orders")
    bodies = numbered(6000, size=4000)
    fill(keeper, "orders", bodies[:1000])
    becomes(lambda: cluster.placement("orders").mirrors, {returning})

    returning.kill()
    with channel_on(bystander) as channel:
        channel.basic_qos(prefetch_count=400)
        last, _ = take(channel, "orders", 400)[-1]
        channel.cancel()
        channel.basic_ack(last.delivery_tag, multiple=True)
        becomes(lambda: depth(cluster, "orders"), 600)
    fill(bystander, "orders", bodies[1000:])
    returning.start()
    becomes(lambda: cluster.placement("orders").mirrors, {returning})

    keeper.kill()
    assert drain(bystander, "orders") == bodies[400:]


def test_a_node_keeps_its_messages_when_its_shard_count_changes(lab):
    node = lab.add_node()
    node.env["WARREN_SHARDS"] = "4"
    node.start()
    node.add_administrator()
    contents = {f"queue-{index}": numbered(50, start=50 * index) for index in range(8)}
    for queue, bodies in contents.items():
        declare(node, queue)
        fill(node, queue, bodies[:25])

    node.env["WARREN_SHARDS"] = "1"
    node.restart()
    for queue, bodies in contents.items():
        fill(node, queue, bodies[25:])
    node.kill()
    node.env["WARREN_SHARDS"] = "3"
    node.start()
    assert {queue: drain(node, queue) for queue in contents} == contents


def test_nodes_with_different_shard_counts_mirror_each_other(cluster):
    cluster.set_policy("mirror", ".*", {"ha-mode": "all"})
    contents = {f"queue-{index}": numbered(50, start=50 * index) for index in range(6)}
    for queue, bodies in contents.items():
        declare(cluster[0], queue)
        fill(cluster[0], queue, bodies[:25])

    for node, shards in zip(cluster, (3, 5, 2)):
        node.env["WARREN_SHARDS"] = str(shards)
        node.restart()
        for queue in contents:
            cluster.await_in_sync(queue)
    for queue, bodies in contents.items():
        fill(cluster[1], queue, bodies[25:])
    cluster[1].kill()
    assert {queue: drain(cluster[2], queue) for queue in contents} == contents
