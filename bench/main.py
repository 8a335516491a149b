"""Measures Warren beside RabbitMQ, one broker at a time, and prints Markdown tables."""

import argparse
import fnmatch
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.cluster import BenchmarkError, Broker, Node, cluster
from bench.measure import Figures, Generator
from bench.rows import ROWS, Row
from bench.table import Outcome, markdown

BUILD = Path(__file__).resolve().parent.parent / "build/release"
DEBIAN_RABBITMQ = Path("/usr/lib/rabbitmq/bin")
ISOLATED = "WARREN_BENCHMARK_ISOLATED"


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"\n  {row.name:<18} {row.options}" for row in ROWS)
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog=f"rows, named for their number of nodes or a feature:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--rows", nargs="+", default=["*"], metavar="NAME", help="such as 3-1k or '1-*' (all)")
    add(
        "--queue-kinds",
        nargs="+",
        choices=["quorum", "mirrored"],
        default=["quorum", "mirrored"],
        help="on three nodes (both)",
    )
    add("--runs", type=int, default=3, help="runs of each row; the median counts (3)")
    add("--seconds", type=float, default=3, help="measured time of a run (3)")
    add("--warm-up", type=float, default=1, metavar="SECONDS", help="before each run (1)")
    add("--sbin", type=Path, default=BUILD / "sbin", help="Warren's (build/release/sbin)")
    add(
        "--warren",
        type=Path,
        metavar="PROGRAM",
        help="the load generator (../bin/warren from there)",
    )
    add("--skip-warren", action="store_true", help="measure RabbitMQ alone")
    add("--skip-rabbitmq", action="store_true", help="leave out Debian's RabbitMQ")
    add(
        "--rabbitmq-sbin",
        type=Path,
        action="append",
        default=[],
        metavar="SBIN",
        help="measure this RabbitMQ too",
    )
    add(
        "--data",
        type=Path,
        default=Path("/var/tmp"),
        help="for scratch data: a real disk (/var/tmp)",
    )
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def chosen_rows(patterns: list[str]) -> list[Row]:
    for pattern in patterns:
        if not fnmatch.filter((row.name for row in ROWS), pattern):
            raise BenchmarkError(f"no row is named {pattern}: see --help")
    return [row for row in ROWS if any(fnmatch.fnmatch(row.name, name) for name in patterns)]


def chosen_brokers(arguments: argparse.Namespace) -> list[Broker]:
    brokers = [] if arguments.skip_rabbitmq else [Broker("RabbitMQ", DEBIAN_RABBITMQ, True)]
    for sbin in arguments.rabbitmq_sbin:
        brokers.append(Broker(f"RabbitMQ in {sbin}", sbin.absolute(), True))
    if not arguments.skip_warren:
        brokers.append(Broker("Warren", arguments.sbin.absolute(), False))
    if not brokers:
        raise BenchmarkError("no broker is left to measure")
    return brokers


def isolate() -> None:
    """Goes on in namespaces with only loopback, whose processes all end when this one does."""
    if os.environ.get(ISOLATED):
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    os.execvpe("unshare", [*unshare, sys.executable, *sys.argv], os.environ | {ISOLATED: "1"})


def say(text: str) -> None:
    print(text, file=sys.stderr)


def queue_kinds(
    broker: Broker, nodes: list[Node], wanted: list[str]
) -> Iterator[tuple[str, list[str]]]:
    """Prepares the cluster for each kind of queue, and yields it with its `warren perf` options."""
    if len(nodes) == 1:
        yield "classic", []
        return
    if "quorum" in wanted:
        yield "quorum", ["--queue-type", "quorum"]
    if "mirrored" in wanted:
        try:
            nodes[0].ctl("set_policy", "mirrored", "^perf-", '{"ha-mode":"all"}')
        except BenchmarkError as error:
            if broker.sbin == DEBIAN_RABBITMQ or not broker.is_rival:
                raise
            say(f"{broker.name} has no mirrored queues, as from version 4: {error}")
            return
        yield "mirrored", []


def measure(
    generator: Generator, row: Row, nodes: list[Node], options: list[str], runs: int
) -> Figures | None:
    results = []
    for _ in range(runs):
        try:
            results.append(generator.run(row, nodes, options))
        except BenchmarkError as error:
            say(f"  {error}")
            return None
        say(f"  {results[-1].rate:,.0f}/s, p99 {results[-1].p99_us:,.0f} us")
    return Figures.median(results)


def measure_broker(
    broker: Broker, rows: list[Row], generator: Generator, arguments: argparse.Namespace
) -> Iterator[Outcome]:
    for size in dict.fromkeys(row.nodes for row in rows):
        say(f"Starting {broker.name} on {size} node(s)")
        with cluster(broker, size, arguments.data.absolute()) as nodes:
            for kind, options in queue_kinds(broker, nodes, arguments.queue_kinds):
                for row in (row for row in rows if row.nodes == size):
                    say(f"{broker.name}, {kind}: {row.name}")
                    figures = measure(generator, row, nodes, options, arguments.runs)
                    yield Outcome(row, broker, kind, figures)


def benchmark(arguments: argparse.Namespace) -> bool:
    rows, brokers = chosen_rows(arguments.rows), chosen_brokers(arguments)
    program = (arguments.warren or arguments.sbin / "../bin/warren").absolute()
    for needed in [program, *(broker.sbin / "rabbitmq-server" for broker in brokers)]:
        if not needed.exists():
            raise BenchmarkError(f"{needed} is missing: see scripts/build and docs/benchmark.md")
    isolate()
    generator = Generator(program, arguments.warm_up, arguments.seconds)
    outcomes = []
    try:
        for broker in brokers:
            for outcome in measure_broker(broker, rows, generator, arguments):
                outcomes.append(outcome)
    finally:
        print(markdown(rows, outcomes))
    return all(outcome.figures for outcome in outcomes)


def main() -> int:
    try:
        return 0 if benchmark(parse_arguments()) else 1
    except (BenchmarkError, OSError, subprocess.SubprocessError) as error:
        say(f"benchmark: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
