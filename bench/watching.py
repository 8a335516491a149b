"""Measures what watching a cluster costs: the time of a page of queues, and the nodes' CPU time."""

import argparse
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from bench.cluster import FAILURES, WARREN, Broker, Cluster, Node, Setup
from bench.cluster import cpu_seconds, fetch, start_cluster
from bench.measure import Generator
from bench.rows import ROWS
from bench.tools import WARREN_SBIN, isolate, say

POLL_SECONDS = 5
BUSY_POLL_SECONDS = 2  # The console's default.
IMPORT_SIZE = 5000
PAGE = "/api/queues?page=1&page_size=100"
OVERVIEW = "/api/overview?lengths_age=600&lengths_incr=5&msg_rates_age=600&msg_rates_incr=5"
PAGES = {
    "by name": f"{PAGE}&sort=name",
    "in the middle": "/api/queues?page={middle}&page_size=100",
    "name filter": f"{PAGE}&name=77",
    "regular expression": f"{PAGE}&use_regex=true&name=%5Eorders.*7%24",
    "by messages": f"{PAGE}&sort=messages&sort_reverse=true",
    "by publish rate": f"{PAGE}&sort=message_stats.publish_details.rate&sort_reverse=true",
    "by node": f"{PAGE}&sort=node",
}


def declare_queues(node: Node, count: int) -> None:
    """Each is bound to amq.direct with the last digit of its number."""
    node.ctl("set_policy", "two", "^orders", '{"ha-mode":"exactly","ha-params":2}')
    binding = {"vhost": "/", "source": "amq.direct", "destination_type": "queue"}
    for first in range(0, count, IMPORT_SIZE):
        names = [f"orders.eu-west-{n}" for n in range(first, min(first + IMPORT_SIZE, count))]
        queues = [{"vhost": "/", "name": name, "durable": True} for name in names]
        bindings = [binding | {"destination": name, "routing_key": name[-1]} for name in names]
        fetch(node.http_port, "/api/definitions", {"queues": queues, "bindings": bindings})


def fill_queues(node: Node) -> None:
    """Every queue gets a message or two, so that all have figures to sort by."""
    for digit in "0123456789147":
        message = {
            "routing_key": digit,
            "properties": {},
            "payload": "",
            "payload_encoding": "string",
        }
        fetch(node.http_port, "/api/exchanges/%2F/amq.direct/publish", message)


def row(name: str, nodes: list[Node], runs: int, ask: Callable[[], object]) -> str:
    seconds = []
    used_before = cpu_seconds(nodes)
    for _ in range(runs):
        start = time.perf_counter()
        ask()
        seconds.append(time.perf_counter() - start)
    used = (cpu_seconds(nodes) - used_before) / runs
    median_ms = statistics.median(seconds) * 1000
    return f"| {name} | {median_ms:,.0f} ms | {used * 1000:,.0f} ms | {used / POLL_SECONDS:.1%} |"


def measure(nodes: list[Node], queue_count: int, runs: int) -> None:
    port = nodes[0].http_port
    print(f"| Request | Median time | CPU of all nodes | Of one core, every {POLL_SECONDS} s |")
    print("|---|---|---|---|")
    for name, template in PAGES.items():
        path = template.format(middle=queue_count // 200 + 1)
        print(row(f"Page, {name}", nodes, runs, lambda: fetch(port, path)))
    console = [OVERVIEW, PAGES["by messages"]]
    print(row("Overview and a page", nodes, runs, lambda: [fetch(port, one) for one in console]))
    ports = [node.metrics_port for node in nodes]
    print(
        row("`/metrics` of every node", nodes, runs, lambda: [fetch(p, "/metrics") for p in ports])
    )
    print(
        row(
            "`/metrics/per-object` of one", nodes, 1, lambda: fetch(ports[0], "/metrics/per-object")
        )
    )
    print(row("Every queue, whole", nodes, 1, lambda: fetch(port, "/api/queues")))


@contextmanager
def repeating(port: int, paths: list[str], seconds: float) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            for path in paths:
                fetch(port, path)

    with ThreadPoolExecutor(1) as pool:
        requests = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        requests.result()


def measure_message_path(cluster: Cluster, rounds: int) -> None:
    """Takes the watchers in turn, so that a drift of the machine's speed hits all alike."""
    nodes = cluster.nodes
    watchers: dict[str, tuple[int, list[str]]] = {
        "Nobody": (nodes[0].http_port, []),
        "A console": (nodes[0].http_port, [OVERVIEW, PAGES["by name"]]),
        "A scrape": (nodes[0].metrics_port, ["/metrics"]),
    }
    generator = Generator(cluster.broker.sbin, warm_up_seconds=0.3, seconds=2 * BUSY_POLL_SECONDS)
    load = next(row for row in ROWS if row.name == "1-1k")
    rates: dict[str, list[float]] = {name: [] for name in watchers}
    for _ in range(rounds):
        for name, (port, paths) in watchers.items():
            with repeating(port, paths, BUSY_POLL_SECONDS):
                rates[name].append(generator.run(load, cluster)["rate"])
    print(f"\n| Watching every {BUSY_POLL_SECONDS} s | Median deliveries/s | Least | Most |")
    print("|---|---|---|---|")
    for name, runs in rates.items():
        print(f"| {name} | {statistics.median(runs):,.0f} | {min(runs):,.0f} | {max(runs):,.0f} |")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-monitoring", description=__doc__)
    add = parser.add_argument
    add("--nodes", type=int, default=3, help="(3)")
    add("--queues", type=int, default=100_000, help="durable, in two copies (100000)")
    add("--runs", type=int, default=15, help="of each request (15)")
    add("--rounds", type=int, default=7, help="of messages under each watcher; may be 0 (7)")
    add("--sbin", type=Path, default=WARREN_SBIN, help="(build/release/sbin)")
    add("--data", type=Path, default=Path("/var/tmp"), help="for scratch data (/var/tmp)")
    arguments = parser.parse_args()
    broker, setup = Broker(WARREN, arguments.sbin.absolute()), Setup(arguments.nodes, True)
    try:
        isolate()
        with start_cluster(broker, setup, arguments.data.absolute()) as cluster:
            nodes = cluster.nodes
            say(f"Declaring {arguments.queues:,} queues")
            declare_queues(nodes[0], arguments.queues)
            fill_queues(nodes[0])
            measure(nodes, arguments.queues, arguments.runs)
            if arguments.rounds > 0:
                measure_message_path(cluster, arguments.rounds)
    except FAILURES as error:
        say(f"benchmark-monitoring: {error}")
        return 2
    return 0
