"""The source is two nodes of Debian's RabbitMQ, which mirror every queue."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from conformance.amqp import texts
from harness import USER, Api, Lab, becomes, eventually

from .tool import Tool, assert_complete, depth, finish, numbered, open_channel, read_all

pytestmark = pytest.mark.large

RABBITMQ_SBIN = Path(os.environ.get("RABBITMQ_SBIN", "/usr/lib/rabbitmq/bin"))
PLUGINS = ["rabbitmq_management", "rabbitmq_shovel", "rabbitmq_random_exchange"]
MIRRORING = {"pattern": "", "definition": {"ha-mode": "all", "ha-sync-mode": "automatic"}}
COUNT = 20_000
WINDOW = 1000


@pytest.fixture(scope="module")
def rabbits():
    if not RABBITMQ_SBIN.exists():
        pytest.skip("needs the package rabbitmq-server, or RABBITMQ_SBIN")
    with Lab(RABBITMQ_SBIN, {}) as lab:
        cluster = lab.start_cluster(2, plugins=PLUGINS)
        Api(cluster[0]).put("policies/%2F/mirror", MIRRORING)
        yield cluster


@pytest.fixture
def migrate(program, lab, rabbits):
    """The target is three nodes."""
    api = Api(rabbits[0])
    yield Tool(program, rabbits[0], lab.start_cluster()[0])
    for vhost in {row["name"] for row in api.get("vhosts")} - {"/"}:
        api.delete(f"vhosts/{vhost}")
    api.call("DELETE", "queues/%2F/orders")


def add_vhost(node, name, **fields):
    Api(node).put(f"vhosts/{name}", fields)
    everything = {"configure": ".*", "write": ".*", "read": ".*"}
    Api(node).put(f"permissions/{name}/{USER}", everything)


def test_rabbitmqs_definitions_and_every_kind_of_queue(migrate, rabbits):
    source, target = migrate.source, migrate.target
    add_vhost(source, "shop", description="The shop", tags="live")
    api = Api(source)
    api.put("vhost-limits/shop/max-queues", {"value": 100})
    api.put("operator-policies/shop/cap", {"pattern": "", "definition": {"max-length": 5000}})
    shovel = {"src-uri": "amqp:///shop", "src-queue": "idle", "dest-uri": "amqp:///shop"}
    api.put("parameters/shovel/shop/pump", {"value": shovel | {"dest-queue": "sink"}})
    channel = open_channel(source, "shop")
    channel.declare_exchange("dice", "x-random", durable=True)
    channel.declare("log", {"x-queue-type": "stream"}, durable=True)
    kinds = {
        "quorum": {"arguments": {"x-queue-type": "quorum", "x-delivery-limit": 20}},
        "lazy": {"arguments": {"x-queue-mode": "lazy"}},
        "ranked": {"arguments": {"x-max-priority": 3}},
        "single": {"arguments": {"x-single-active-consumer": True}},
        "fleeting": {"auto_delete": True},
    }
    for queue, flags in kinds.items():
        channel.declare(queue, durable=True, **flags)
        channel.bind(queue, "amq.topic", "order.*")
    channel.publish("order.new", *numbered(2500), exchange="amq.topic", user_id=USER)

    # The command line's export has the description, and 3.10's HTTP export has not.
    exported = json.loads(source.ctl("export_definitions", "-", "--silent"))
    Api(target).post("definitions", {"vhosts": exported["vhosts"]})
    assert Api(target).get("vhosts/shop")["description"] == "The shop"
    Api(target).delete("vhosts/shop")

    output = migrate("--dry-run", code=1)
    for said in ("no shovels", "unknown exchange type 'x-random'", "does not support streams"):
        assert said in output
    holder = open_channel(source, "shop")
    for queue in ("lazy", "quorum"):
        holder.get(queue)
    # A quorum queue counts the holder as a consumer.
    words = ("--skip-unsupported", "--despite-consumers", "--queue", "^(?!log$)")
    report = migrate(*words, code=1).split("still at the source")[1]
    assert "unacked" in report and report.count(": 1 message") == 2
    holder.connection.close()
    becomes(lambda: [channel.depth(queue) for queue in ("lazy", "quorum")], [1, 1])
    migrate(*words)

    arrived = Api(target).get("vhosts/shop")
    assert (arrived["description"], arrived["tags"]) == ("The shop", ["live"])
    assert Api(target).get("vhost-limits/shop")[0]["value"] == {"max-queues": 100}
    assert Api(target).get("queues/shop/lazy")["operator_policy"] == "cap"
    for queue in kinds:
        messages = read_all(target, queue, "shop")
        held = int(queue in ("lazy", "quorum"))
        assert texts(messages) == numbered(2500 - held, start=held) + numbered(held)
        addresses = {(m.exchange, m.routing_key, m.properties.user_id) for m in messages}
        assert addresses == {("amq.topic", "order.new", USER)}
        assert channel.depth(queue) == 0


@pytest.mark.parametrize(
    "victim, kind",
    [("tool", "classic"), ("tool", "quorum"), ("target", "classic"), ("source", "classic")],
)
def test_a_crash_in_a_replicated_queue_loses_nothing(migrate, rabbits, victim, kind):
    source, target = migrate.source, migrate.target
    channel = open_channel(source)
    channel.declare("orders", {"x-queue-type": kind}, durable=True)
    for start in range(0, COUNT, 1000):
        channel.publish("orders", *numbered(1000, start))
    assert kind == "quorum" or rabbits.await_in_sync("orders").primary is source

    with migrate.held_midway(after_bytes=1_000_000) as (process, valve):
        if victim != "tool":
            node = source if victim == "source" else target
            node.kill()
            valve.open()
            finish(process, 2)
            node.start()
    eventually(lambda: source.endpoint.at(source.http_port).is_open())
    becomes(lambda: open_channel(source).consumer_count("orders"), 0)
    assert 0 < depth(target, "orders") < COUNT

    migrate()

    messages = read_all(target, "orders")
    print(f"killing the {victim} repeated {len(messages) - COUNT}")
    assert_complete(messages, COUNT, COUNT if victim == "source" else WINDOW)
    assert depth(source, "orders") == 0


def timed(migrate):
    """Returns the output and the most memory in MiB."""
    start = time.monotonic()
    process = migrate.start()
    peak_kib = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak_kib = max([peak_kib, *(int(row.split()[1]) for row in status if "VmHWM" in row)])
        time.sleep(0.05)
    output = finish(process, 0)
    print(f"{output}{time.monotonic() - start:.1f} s in all, in {peak_kib >> 10} MiB")
    return output, peak_kib >> 10


def test_a_deep_mirrored_queue_moves_in_little_memory(migrate, program):
    count = 100_000
    load = f"--queue orders --fill-only --persistent --confirm 1000 --size 1024 --count {count}"
    uri = migrate.source.endpoint.url
    subprocess.run([program, "perf", "--uri", uri, "--quiet", *load.split()], check=True)
    output, peak_mib = timed(migrate)
    assert f"Moved {count} messages" in output and peak_mib < 64
    assert depth(migrate.target, "orders") == count


def test_ten_thousand_queues_move_from_a_warren(program, lab):
    source, target = lab.start_node(), lab.start_node()
    names = [f"q{number}" for number in range(10_000)]
    binding = {"source": "amq.fanout", "destination_type": "queue"}
    bindings = [binding | {"destination": name} for name in names]
    Api(source).post("definitions", {"queues": [{"name": n} for n in names], "bindings": bindings})
    open_channel(source).publish("", *numbered(10), exchange="amq.fanout")
    output, peak_mib = timed(Tool(program, source, target))
    assert "Moved 100000 messages from 10000 queues" in output and peak_mib < 128
