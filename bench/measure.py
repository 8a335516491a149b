"""Runs `warren perf` against a cluster."""

import bisect
import json
import statistics
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from bench.cluster import BenchmarkError, Node, cpu_seconds
from bench.rows import Row

SAMPLE_SECONDS = 0.2
# For declaring, draining and deleting, on top of the time asked for.
OVERTIME_SECONDS_MAX = 300


@dataclass(frozen=True)
class Figures:
    rate: float
    p99_us: float
    broker_cpu_us: float  # Per delivery, over all nodes.
    client_cpu_us: float

    @staticmethod
    def median(runs: list["Figures"]) -> "Figures":
        columns: Iterable[tuple[float, ...]] = zip(*map(astuple, runs))
        return Figures(*(statistics.median(column) for column in columns))


class CpuLog:
    """The nodes' CPU time, sampled so that it can be read off for the measured part of a run."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._samples: list[tuple[float, float]] = []
        self.sample()

    def sample(self) -> None:
        self._samples.append((time.time(), cpu_seconds(self._nodes)))

    def at(self, unix_seconds: float) -> float:
        after = bisect.bisect(self._samples, (unix_seconds,), 1, len(self._samples) - 1)
        (start, used), (end, used_by_end) = self._samples[after - 1 : after + 1]
        return used + (used_by_end - used) * (unix_seconds - start) / (end - start)


@dataclass(frozen=True)
class Generator:
    program: Path
    warm_up_seconds: float
    seconds: float

    def run(self, row: Row, nodes: list[Node], queue_options: list[str]) -> Figures:
        command = [
            str(self.program),
            "perf",
            "--json",
            "--quiet",
            *row.options.split(),
            *queue_options,
        ]
        command += ["--uri", nodes[0].uri, "--consumer-uri", nodes[row.consumer_node].uri]
        command += ["--warm-up", str(self.warm_up_seconds), "--duration", str(self.seconds)]
        cpu = CpuLog(nodes)
        return figures_of(self._report(command, cpu), cpu)

    def _report(self, command: list[str], cpu: CpuLog) -> Any:
        deadline = time.monotonic() + self.warm_up_seconds + self.seconds + OVERTIME_SECONDS_MAX
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as perf:
            while perf.returncode is None:
                if time.monotonic() > deadline:
                    perf.kill()
                    raise BenchmarkError("warren perf did not finish")
                with suppress(subprocess.TimeoutExpired):
                    output, errors = perf.communicate(timeout=SAMPLE_SECONDS)
                cpu.sample()
        if not output:
            raise BenchmarkError(errors.strip() or f"warren perf ended with {perf.returncode}")
        return json.loads(output)


def figures_of(report: Any, cpu: CpuLog) -> Figures:
    check, delivered = report["check"], report["measured"]["delivered"]
    # Nothing fails during a benchmark, so even an unconfirmed message has no excuse.
    if not check["passed"] or check["undelivered"] or check["foreign"] or report["total"]["nacked"]:
        raise BenchmarkError(f"the check failed: {json.dumps(check | report['total'])}")
    if delivered == 0:
        raise BenchmarkError("nothing was delivered in the measured time")
    start = report["started_at_unix_us"] / 1e6
    broker_seconds = cpu.at(start + report["elapsed_us"] / 1e6) - cpu.at(start)
    return Figures(
        rate=report["per_second"]["delivered"],
        p99_us=report["latency_us"]["p99"],
        broker_cpu_us=broker_seconds * 1e6 / delivered,
        client_cpu_us=report["own_cpu_us"] / delivered,
    )
