"""Everything but the flow of messages: footprint, failover and operations."""

import json
import shutil
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from bench.cluster import BenchmarkError, Broker, Cluster, Node, Setup
from bench.cluster import cpu_seconds, fetch, output_of
from bench.measure import Generator
from bench.results import Figures
from bench.rows import ONE_NODE, SAFE, THREE_NODES
from bench.tools import ROOT, client_command

KIB, MIB = 1 << 10, 1 << 20
IDLE_SECONDS = 3
SETTLING_SECONDS = 2
BACKLOG_SETTLING_SECONDS = 5  # Both brokers keep its tail in memory for a while.
CATCH_UP_SECONDS_MAX = 120
FAILOVER_SECONDS_MAX = 180
BACKLOG_DISK_BYTES_PER_MESSAGE = 400


@dataclass(frozen=True)
class Trial:
    broker: Broker
    cluster: Callable[[], Cluster]  # Starts it, if it does not run yet.
    generator: Generator
    size: int

    @property
    def nodes(self) -> list[Node]:
        return self.cluster().nodes


@dataclass(frozen=True)
class Reading:
    """One figure of a scenario. Less is better."""

    name: str
    title: str
    unit: str = "seconds"  # Or bytes, or cores.
    limits: dict[int, float] = field(default_factory=dict)  # The target, by size.
    ratio: float = 1  # How many times better than the best RabbitMQ Warren aims to be.
    grows: bool = True  # It may grow as fast as the size.


@dataclass(frozen=True)
class Scenario:
    name: str
    measure: Callable[[Trial], Figures]
    readings: list[Reading]
    setup: Setup | None = ONE_NODE  # None if it starts clusters of its own.
    sizes: tuple[int, ...] = (0,)
    rival_sizes: tuple[int, ...] = (0,)  # The others would take RabbitMQ minutes.
    is_for: Callable[[Broker], bool] = lambda _: True
    tool: str | None = None
    needs_new_cluster: bool = False
    spoils_cluster: bool = False

    @property
    def group(self) -> str:
        return self.name.partition("-")[0]


def seconds_of(action: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def idle_cores(nodes: list[Node]) -> float:
    used_before = cpu_seconds(nodes)
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds(nodes) - used_before) / IDLE_SECONDS


def restart_after_kill(nodes: list[Node]) -> float:
    for node in nodes:
        node.kill()
    for node in nodes:
        node.launch()
    return max(node.await_serving() for node in nodes)


def list_queues_seconds(node: Node, count: int) -> float:
    def list_queues() -> None:
        if (found := node.ctl("list_queues", "--silent").count("\n")) < count:
            raise BenchmarkError(f"only {found} of {count} queues are listed")

    return seconds_of(list_queues, runs=3)


def boot(trial: Trial) -> Figures:
    cluster = trial.cluster()
    time.sleep(SETTLING_SECONDS)
    return {"boot": cluster.boot_seconds, "memory": cluster.nodes[0].memory_bytes()}


def idle(trial: Trial) -> Figures:
    nodes = trial.nodes
    time.sleep(SETTLING_SECONDS)
    return {"cpu": idle_cores(nodes)}


def backlog(trial: Trial, drains: bool = True) -> Figures:
    node, needed_bytes = trial.nodes[0], trial.size * BACKLOG_DISK_BYTES_PER_MESSAGE
    if shutil.disk_usage(node.data).free < needed_bytes:
        raise BenchmarkError(f"this needs {needed_bytes / 1e9:.0f} GB of free disk")
    memory_before = node.memory_bytes()
    options = f"--queue backlog --count {trial.size}"
    fill = trial.generator.report(node, f"{options} --fill-only --size 256 {SAFE}")
    time.sleep(BACKLOG_SETTLING_SECONDS)
    figures = {"fill": fill["elapsed_us"] / 1e6, "memory": node.memory_bytes() - memory_before}
    figures["restart"] = restart_after_kill([node])
    if drains:
        drain = trial.generator.report(node, f"{options} --drain-only")
        figures["drain"] = drain["elapsed_us"] / 1e6
    node.ctl("delete_queue", "backlog")
    return figures


def time_with_rabbitmq_c(job: str, trial: Trial) -> Figures:
    command = [*client_command("c"), job, trial.nodes[0].port, trial.size]
    lines = map(str.split, output_of(command).splitlines())
    return {name: float(seconds) for name, seconds in lines}


def declare(trial: Trial) -> Figures:
    nodes = trial.nodes
    figures = {"declare": 0.0}
    for job in ("declare", "bind"):
        memory_before = [node.memory_bytes() for node in nodes]
        figures["declare"] += time_with_rabbitmq_c(job, trial)[job]
        time.sleep(SETTLING_SECONDS)
        added = max(node.memory_bytes() - before for node, before in zip(nodes, memory_before))
        figures[f"{job}-memory"] = added / trial.size
    return figures | {"cpu": idle_cores(nodes), "list": list_queues_seconds(nodes[0], trial.size)}


def definitions(count: int, queue_type: str) -> bytes:
    names = [f"orders.{number}" for number in range(count)]
    queue = {"vhost": "/", "durable": True, "auto_delete": False}
    binding = {"vhost": "/", "source": "amq.direct", "destination_type": "queue", "arguments": {}}
    arguments = {"x-queue-type": queue_type}
    queues = [queue | {"name": name, "arguments": arguments} for name in names]
    bindings = [binding | {"destination": name, "routing_key": name} for name in names]
    return json.dumps({"queues": queues, "bindings": bindings}, separators=(",", ":")).encode()


def import_queues(trial: Trial) -> Figures:
    nodes = trial.nodes
    port = nodes[0].http_port
    body = definitions(trial.size, "quorum" if len(nodes) > 1 else "classic")
    with trial.generator.meanwhile(nodes[0], f"{SAFE} --rate 1000") as bystander:
        figures = {"import": seconds_of(lambda: fetch(port, "/api/definitions", body))}
        time.sleep(SETTLING_SECONDS)
    return figures | {
        "stall": bystander["confirm_gap_max_us"] / 1e6,
        "list": list_queues_seconds(nodes[0], trial.size),
        "page": seconds_of(lambda: fetch(port, "/api/queues?page=1&page_size=100"), runs=3),
        "http": seconds_of(lambda: fetch(port, "/api/queues")),
        "restart": restart_after_kill(nodes),
    }


def catch_up(trial: Trial) -> Figures:
    """A policy gives a queue with a backlog two mirrors."""
    node = trial.nodes[0]
    trial.generator.report(
        node, f"--queue late --fill-only --count {trial.size} --size 1KiB {SAFE}"
    )
    node.ctl("set_policy", "late", "^late$", '{"ha-mode":"all","ha-sync-mode":"automatic"}')
    start = time.monotonic()
    while node.ctl("list_queues", "--silent", "synchronised_slave_pids").count("@") < 2:
        if time.monotonic() - start > CATCH_UP_SECONDS_MAX:
            raise BenchmarkError(f"the mirrors were not in sync after {CATCH_UP_SECONDS_MAX} s")
        time.sleep(0.02)
    seconds = time.monotonic() - start
    node.ctl("delete_queue", "late")
    return {"catch-up": seconds}


def fail_over(fault: str, trial: Trial) -> Figures:
    """Warren's figure is the worse of its two victims: the controller's leader and a follower."""
    command: list[object] = [ROOT / "scripts/failover", "--json", "--faults", fault, "--runs", 1]
    command += ["--sbin", trial.generator.sbin]
    command += ["--queues", trial.size, "--rabbitmq-queues", trial.size]
    if trial.broker.is_rival:
        command += ["--skip-warren", "--rabbitmq-sbin", trial.broker.sbin]
    rows = map(json.loads, output_of(command, seconds_max=FAILOVER_SECONDS_MAX).splitlines())
    return {"gap": max(gap for row in rows for gap in row["gap_seconds"])}


FAILOVER_SIZES = (1, 10_000)
SILENCE_LIMITS = dict.fromkeys(FAILOVER_SIZES, 2.0)


def failover(fault: str, gap: Reading, sizes: tuple[int, ...] = FAILOVER_SIZES) -> Scenario:
    """Of the RabbitMQs it takes only those without mirrors, since a run costs half a minute."""
    return Scenario(
        f"failover-{fault}",
        partial(fail_over, fault),
        [gap],
        setup=None,
        sizes=sizes,
        rival_sizes=(1,),
        is_for=lambda broker: not (broker.is_rival and broker.has_mirrors),
    )


def imported(nodes: int, sizes: tuple[int, ...], rival_sizes: tuple[int, ...]) -> Scenario:
    what = "quorum queues and bindings on three nodes" if nodes > 1 else "queues and bindings"
    readings = [
        Reading("import", f"Import N {what}"),
        Reading("stall", "Longest gap in another queue's confirms meanwhile"),
        Reading("list", "`rabbitmqctl list_queues` with them"),
        Reading("page", "A page of `/api/queues`"),
        Reading("http", "All of `/api/queues`"),
        Reading("restart", "Boot with them, after `kill -9`"),
    ]
    setup, name = Setup(nodes, is_watched=True), f"operation-import-{nodes}"
    return Scenario(name, import_queues, readings, setup, sizes, rival_sizes, spoils_cluster=True)


BACKLOG_SIZES = (200_000, 2_000_000, 20_000_000)
HUGE_BACKLOG = 100_000_000


def backlog_readings(sizes: tuple[int, ...]) -> list[Reading]:
    return [
        Reading("fill", "Fill a queue with N safe messages of 256 B", limits={2_000_000: 2}),
        Reading("memory", "Memory that they add", "bytes", dict.fromkeys(sizes, 25 * MIB), 0),
        Reading("restart", "Serving again after `kill -9`", limits=dict.fromkeys(sizes, 0.5)),
    ]


# In the order in which they run: those that need a new cluster, and last those that spoil it.
SCENARIOS = [
    Scenario(
        "footprint-boot",
        boot,
        [
            Reading("boot", "First boot", limits={0: 0.1}),
            Reading("memory", "Idle memory, anonymous", "bytes", {0: 10 * MIB}),
        ],
        needs_new_cluster=True,
    ),
    Scenario(
        "footprint-idle",
        idle,
        [Reading("cpu", "CPU of three idle nodes together", "cores", {0: 0.01})],
        THREE_NODES,
        needs_new_cluster=True,
    ),
    Scenario(
        "footprint-backlog",
        backlog,
        [*backlog_readings(BACKLOG_SIZES), Reading("drain", "Drain them", limits={2_000_000: 0.7})],
        sizes=BACKLOG_SIZES,
        rival_sizes=BACKLOG_SIZES[:1],
        needs_new_cluster=True,
    ),
    Scenario(
        "footprint-huge",
        partial(backlog, drains=False),
        backlog_readings((HUGE_BACKLOG,)),
        sizes=(HUGE_BACKLOG,),
        rival_sizes=(),
        needs_new_cluster=True,
    ),
    Scenario(
        "operation-churn",
        partial(time_with_rabbitmq_c, "churn"),
        [
            Reading("connections", "Open and close N connections, one by one"),
            Reading("channels", "The same with channels"),
            Reading("exclusive", "Declare, bind and delete N exclusive queues"),
            Reading("queues", "Declare N durable queues, then delete them"),
            Reading("bindings", "Add N topic bindings, then remove them"),
        ],
        sizes=(300, 3_000),
        rival_sizes=(300,),
        tool="c",
    ),
    Scenario(
        "operation-catch-up",
        catch_up,
        [Reading("catch-up", "Two new mirrors catch up with N messages of 1 KiB")],
        THREE_NODES,
        sizes=(100_000, 1_000_000),
        rival_sizes=(100_000,),
        is_for=lambda broker: broker.has_mirrors,
    ),
    Scenario(
        "footprint-queues",
        declare,
        [
            Reading("declare", "Declare and bind N quorum queues, one by one", ratio=10),
            Reading(
                "declare-memory", "Memory for each queue", "bytes", {10_000: 4 * KIB}, 1, False
            ),
            Reading("bind-memory", "Memory for each binding", "bytes", ratio=0, grows=False),
            Reading("cpu", "CPU of the three nodes, idle with them", "cores", {10_000: 0.01}),
            Reading("list", "`rabbitmqctl list_queues` with them", limits={1_000: 0.02}),
        ],
        THREE_NODES,
        sizes=(1_000, 10_000),
        rival_sizes=(1_000,),
        tool="c",
        spoils_cluster=True,
    ),
    imported(1, (1_000, 10_000, 100_000), (1_000,)),
    imported(3, (10_000, 100_000), ()),
    failover(
        "kill",
        Reading("gap", "The primary of N queues is killed", ratio=2),
        (1, 10_000, 100_000),
    ),
    failover("freeze", Reading("gap", "The primary of N queues is frozen", limits=SILENCE_LIMITS)),
    failover(
        "partition", Reading("gap", "The primary of N queues is cut off", limits=SILENCE_LIMITS)
    ),
    failover("restart", Reading("gap", "The primary of N queues is restarted", ratio=2)),
]
