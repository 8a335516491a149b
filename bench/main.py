"""Measures Warren beside RabbitMQ, one broker at a time, and prints Markdown tables."""

import argparse
import fnmatch
from pathlib import Path

from bench import results, tools
from bench.cluster import FAILURES, WARREN, BenchmarkError, Broker
from bench.measure import Generator
from bench.publish import publish
from bench.rows import ROWS, Row
from bench.runner import QUEUE_OPTIONS, Job, Plan, Runner
from bench.scenarios import SCENARIOS
from bench.table import markdown

JOBS: list[Job] = [*ROWS, *SCENARIOS]


def describe(job: Job) -> str:
    if isinstance(job, Row):
        return job.options
    sizes = " ".join(str(size) for size in job.sizes if size)
    return job.readings[0].title + (f" (N: {sizes})" if sizes else "")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog="rows:" + "".join(f"\n  {job.name:<19} {describe(job)}" for job in JOBS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument_group("what to measure").add_argument
    add("--rows", nargs="+", default=["*"], metavar="NAME", help="such as 3-1k or '1-*' (all)")
    add("--skip-rows", nargs="+", default=[], metavar="NAME", help="leave these out")
    kinds = list(QUEUE_OPTIONS)
    add("--queue-kinds", nargs="+", choices=kinds, default=kinds, help="on three nodes (both)")
    add(
        "--sizes", nargs="+", type=int, metavar="N", help="for every broker, in rows that have an N"
    )
    add("--runs", type=int, help="of each row; the median counts (3 for '1-*' and '3-*', else 1)")
    add("--seconds", type=float, default=1.5, help="measured time of a run (1.5)")
    add("--warm-up", type=float, default=0.5, metavar="SECONDS", help="before each run (0.5)")

    add = parser.add_argument_group("brokers").add_argument
    add("--sbin", type=Path, help="Warren's commands (build/release/sbin)")
    add(
        "--rabbitmq-sbin",
        type=Path,
        action="append",
        metavar="SBIN",
        help="a RabbitMQ to measure; may be repeated (Debian's and conda-forge's)",
    )
    add("--skip-warren", action="store_true", help="measure RabbitMQ alone")
    add("--skip-rabbitmq", action="store_true", help="measure Warren alone")
    add("--data", type=Path, default=Path("/var/tmp"), help="for scratch data (/var/tmp)")

    add = parser.add_argument_group("results").add_argument
    add(
        "--results",
        type=Path,
        default=tools.ROOT / "build/benchmark.json",
        metavar="FILE",
        help="each result replaces its like in this file (build/benchmark.json)",
    )
    add("--report", action="store_true", help="measure nothing, and print that file's tables")
    add("--publish", action="store_true", help="measure nothing, and write it into the docs")
    arguments = parser.parse_args()
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if arguments.sizes and min(arguments.sizes) < 1:
        parser.error("--sizes must be at least 1")
    if arguments.skip_warren and arguments.skip_rabbitmq:
        parser.error("no broker is left to measure")
    return arguments


def matching(patterns: list[str]) -> set[str]:
    names: set[str] = set()
    for pattern in patterns:
        if not (found := fnmatch.filter((job.name for job in JOBS), pattern)):
            raise BenchmarkError(f"no row is named {pattern}: see --help")
        names.update(found)
    return names


def prepare(arguments: argparse.Namespace, jobs: list[Job]) -> list[str]:
    """Installs what is missing, while there is a network. Returns options that say where."""
    tools.install_packages("iproute2", "nftables", "openssl", "python3-pika")
    if not arguments.sbin:
        tools.install_warren()
    for tool in dict.fromkeys(job.tool for job in jobs if job.tool):
        tools.install_tool(tool)
    if arguments.skip_rabbitmq or arguments.rabbitmq_sbin:
        return []
    return [f"--rabbitmq-sbin={sbin}" for sbin in tools.install_rabbitmqs()]


def measure(arguments: argparse.Namespace, jobs: list[Job]) -> bool:
    """Saves each result at once, so that an interrupted run keeps what it has."""
    sbin = (arguments.sbin or tools.WARREN_SBIN).absolute()
    rival_sbins = [] if arguments.skip_rabbitmq else arguments.rabbitmq_sbin
    for folder in [sbin, *rival_sbins]:
        if not (folder / "rabbitmq-server").exists():
            raise BenchmarkError(f"there is no rabbitmq-server in {folder}")
    brokers = [] if arguments.skip_warren else [Broker(WARREN, sbin)]
    brokers += [tools.rabbitmq_in(folder.absolute()) for folder in rival_sbins]
    plan = Plan(
        Generator(sbin, arguments.warm_up, arguments.seconds),
        arguments.data.absolute(),
        arguments.queue_kinds,
        arguments.runs,
        arguments.sizes,
    )
    passed = True
    for broker in brokers:
        for result in Runner(broker, plan).run(jobs):
            results.save(arguments.results, [*results.load(arguments.results), result])
            passed = passed and not result.error
    return passed


def benchmark(arguments: argparse.Namespace) -> bool:
    names = matching(arguments.rows) - matching(arguments.skip_rows)
    jobs = [job for job in JOBS if job.name in names]

    def chosen_results() -> list[results.Result]:
        return [result for result in results.load(arguments.results) if result.row in names]

    found = chosen_results()  # A damaged file is refused before anything runs.
    if arguments.report or arguments.publish:
        if not found:
            raise BenchmarkError(f"{arguments.results} holds no results for these rows")
        if arguments.publish:
            publish(found)
        if arguments.report:
            print(markdown(found))
        return True
    tools.isolate(*([] if tools.is_isolated() else prepare(arguments, jobs)))
    try:
        return measure(arguments, jobs)
    finally:
        print(markdown(chosen_results()))


def main() -> int:
    try:
        return 0 if benchmark(parse_arguments()) else 1
    except FAILURES as error:
        tools.say(f"benchmark: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
