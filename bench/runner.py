"""Takes one broker through its rows, with as few boots as they allow."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench.cluster import FAILURES, Broker, Cluster, Setup, start_cluster
from bench.measure import Generator
from bench.results import Figures, Result, median
from bench.rows import Row
from bench.scenarios import Scenario, Trial
from bench.tools import say

Job = Row | Scenario
QUEUE_OPTIONS = {"quorum": "--queue-type quorum", "mirrored": ""}
GROUPS_WITH_THREE_RUNS = ("1", "3")


@dataclass(frozen=True)
class Plan:
    generator: Generator
    data: Path
    queue_kinds: list[str]
    runs: int | None
    sizes: list[int] | None


def running_order(jobs: list[Job]) -> list[Job]:
    setups = list(dict.fromkeys(job.setup for job in jobs))

    def place(job: Job) -> tuple[int, int]:
        step = 1 if isinstance(job, Row) else 0 if job.needs_new_cluster else 2
        return setups.index(job.setup), step

    return sorted(jobs, key=place)


class Runner:
    def __init__(self, broker: Broker, plan: Plan) -> None:
        self._broker = broker
        self._plan = plan
        self._stack = ExitStack()
        self._running: tuple[Setup, Cluster] | None = None

    def run(self, jobs: list[Job]) -> Iterator[Result]:
        try:
            for job in running_order(jobs):
                yield from self._row(job) if isinstance(job, Row) else self._scenario(job)
        finally:
            self._stop()

    def _row(self, row: Row) -> Iterator[Result]:
        if row.setup.shards and self._broker.is_rival:
            return
        runs = self._plan.runs or (3 if row.group in GROUPS_WITH_THREE_RUNS else 1)
        for kind in self._plan.queue_kinds if row.setup.nodes > 1 else [""]:
            if kind == "mirrored" and not self._broker.has_mirrors:
                continue

            def measure() -> Figures:
                cluster, options = self._cluster(row.setup), QUEUE_OPTIONS.get(kind, "")
                return self._plan.generator.run(row, cluster, options)

            yield self._attempt(Result(row.name, self._broker.name, kind), measure, runs)

    def _scenario(self, scenario: Scenario) -> Iterator[Result]:
        is_rival, setup = self._broker.is_rival, scenario.setup
        for size in self._sizes(scenario):

            def measure() -> Figures:
                # Only Warren boots quickly enough to start afresh each time.
                if not is_rival or not setup:
                    self._stop()
                cluster = partial(self._cluster, setup or Setup())
                figures = scenario.measure(Trial(self._broker, cluster, self._plan.generator, size))
                if scenario.spoils_cluster or not is_rival:
                    self._stop()
                return figures

            blank = Result(scenario.name, self._broker.name, size=size)
            yield self._attempt(blank, measure, self._plan.runs or 1)

    def _sizes(self, scenario: Scenario) -> list[int]:
        if not scenario.is_for(self._broker):
            return []
        if self._plan.sizes and any(scenario.sizes):
            return self._plan.sizes
        return list(scenario.rival_sizes if self._broker.is_rival else scenario.sizes)

    def _attempt(self, blank: Result, measure: Callable[[], Figures], runs: int) -> Result:
        """A failure costs one result, and the next starts on a new cluster."""
        start = time.monotonic()
        try:
            result = replace(blank, figures=median([measure() for _ in range(runs)]))
        except FAILURES as error:
            result = replace(blank, error=str(error))
            self._stop()
        figures = ", ".join(f"{name} {value:,.4g}" for name, value in result.figures.items())
        name = f"{result.label}, {result.row}" + (f" of {result.size:,}" if result.size else "")
        say(f"{name} ({time.monotonic() - start:.0f} s): {figures or 'FAILED: ' + result.error}")
        return result

    def _cluster(self, setup: Setup) -> Cluster:
        if not self._running or self._running[0] != setup:
            self._stop()
            cluster = self._stack.enter_context(start_cluster(self._broker, setup, self._plan.data))
            self._running = setup, cluster
        return self._running[1]

    def _stop(self) -> None:
        self._running = None
        self._stack.close()
