"""Runs a row of messages against a cluster."""

import bisect
import json
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.cluster import TLS_PORT, BenchmarkError, Cluster, Node, cpu_seconds, output_of
from bench.results import Figures
from bench.rows import Row, Way
from bench.tools import client_command

SAMPLE_SECONDS = 0.1
# For declaring, draining and deleting, on top of the time asked for.
OVERTIME_SECONDS_MAX = 60
COUNTED_RUN_SECONDS_MAX = 600
# Far more than Warren keeps in memory. RabbitMQ needs as long for a twentieth of it.
COLD_BACKLOG, RIVALS_COLD_BACKLOG = 1_000_000, 50_000
PROXY_PORT = 5670
PROXY_CONFIG = f"""
listen amqp
    bind 127.0.0.1:{PROXY_PORT}
    timeout connect 5s
    timeout client 1m
    timeout server 1m
    server node 127.0.0.1:{{port}}
"""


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


@contextmanager
def running(command: list[str]) -> Iterator[subprocess.Popen[str]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def checked_report(output: str, errors: str) -> Any:
    if not output:
        raise BenchmarkError(errors.strip()[-2000:] or "warren perf ended without a word")
    report = json.loads(output)
    check = report["check"]
    # Nothing fails during a benchmark, so even an unconfirmed message has no excuse.
    if not check["passed"] or check["undelivered"] or check["foreign"] or report["total"]["nacked"]:
        raise BenchmarkError(f"the check failed: {json.dumps(check | report['total'])}")
    return report


@contextmanager
def haproxy(node: Node) -> Iterator[str]:
    """Yields its URI."""
    config, pid_file = node.data.with_name("haproxy.cfg"), node.data.with_name("haproxy.pid")
    config.write_text(PROXY_CONFIG.format(port=node.port))
    output_of(["haproxy", "-D", "-f", config, "-p", pid_file])  # It returns once it listens.
    try:
        yield f"amqp://127.0.0.1:{PROXY_PORT}"
    finally:
        process_id = int(pid_file.read_text())
        os.kill(process_id, signal.SIGKILL)
        os.waitpid(process_id, 0)  # The namespace's first process has inherited it.


@dataclass(frozen=True)
class Generator:
    sbin: Path  # Warren's.
    warm_up_seconds: float
    seconds: float

    def run(self, row: Row, cluster: Cluster, queue_options: str = "") -> Figures:
        nodes = cluster.nodes
        if row.way is Way.BY_A_LIBRARY:
            return self._run_library(row.options, nodes[0])
        if row.way is Way.FROM_A_COLD_DISK:
            return self._drain_cold(row, cluster)
        options = f"{row.options} {queue_options}"
        options += f" --warm-up {self.warm_up_seconds} --duration {self.seconds}"
        with ExitStack() as stack:
            where = ["--uri", nodes[0].uri]
            if row.way is Way.TO_ANOTHER_NODE:
                where += ["--consumer-uri", nodes[1].uri]
            elif row.way is Way.THROUGH_HAPROXY:
                where = ["--uri", stack.enter_context(haproxy(nodes[0]))]
            elif row.setup.has_tls:
                where = ["--uri", f"amqps://localhost:{TLS_PORT}"]
                where += ["--cacert", str(nodes[0].certificate)]
            if row.beside:
                stack.enter_context(self.meanwhile(nodes[0], row.beside))
            figures = self._figures(nodes, [*where, *options.split()])
        return figures

    def report(self, node: Node, options: str) -> Any:
        """Of a run that ends at a count."""
        command = self._command("--quiet", "--uri", node.uri, *options.split())
        with running(command) as perf:
            return checked_report(*perf.communicate(timeout=COUNTED_RUN_SECONDS_MAX))

    @contextmanager
    def meanwhile(self, node: Node, options: str) -> Iterator[dict[str, Any]]:
        """Keeps up a load from a second before the block. Yields what will be its report."""
        command = self._command("--uri", node.uri, "--duration", "3600", *options.split())
        report: dict[str, Any] = {}
        with running(command) as perf, selectors.DefaultSelector() as selector:
            assert perf.stderr
            selector.register(perf.stderr, selectors.EVENT_READ)
            if not selector.select(OVERTIME_SECONDS_MAX):  # For its first line of live rates.
                raise BenchmarkError(f"warren perf {options} did not start")
            yield report
            perf.send_signal(signal.SIGINT)
            report.update(checked_report(*perf.communicate(timeout=OVERTIME_SECONDS_MAX)))

    def _command(self, *options: str) -> list[str]:
        return [str((self.sbin / "rabbitmq-server").resolve()), "perf", "--json", *options]

    def _figures(self, nodes: list[Node], options: list[str]) -> Figures:
        deadline = time.monotonic() + self.warm_up_seconds + self.seconds + OVERTIME_SECONDS_MAX
        cpu = CpuLog(nodes)
        with running(self._command("--quiet", *options)) as perf:
            while perf.returncode is None:
                if time.monotonic() > deadline:
                    raise BenchmarkError("warren perf did not finish")
                with suppress(subprocess.TimeoutExpired):
                    output, errors = perf.communicate(timeout=SAMPLE_SECONDS)
                cpu.sample()
        return figures_of(checked_report(output, errors), cpu)

    def _drain_cold(self, row: Row, cluster: Cluster) -> Figures:
        node = cluster.nodes[0]
        count = RIVALS_COLD_BACKLOG if cluster.broker.is_rival else COLD_BACKLOG
        self.report(node, f"--queue cold --fill-only --count {count} {row.options}")
        with self.meanwhile(node, f"--queue cold --fill-only {row.beside}"):
            node.evict_files()
            drain = f"--uri {node.uri} --queue cold --drain-only --count {count}"
            figures = self._figures([node], drain.split())
        node.ctl("delete_queue", "cold")
        return figures

    def _run_library(self, name: str, node: Node) -> Figures:
        """See bench/clients/README.md."""
        command, port = client_command(name), str(node.port)
        used_before = node.cpu_seconds()
        with running([*command, "consume", port]) as consumer:
            seconds = self.warm_up_seconds + self.seconds
            published = int(output_of([*command, "publish", port, seconds]))
            output, errors = consumer.communicate(timeout=OVERTIME_SECONDS_MAX)
        if consumer.returncode != 0:
            raise BenchmarkError(f"the {name} consumer failed: {errors.strip()[-2000:]}")
        delivered, elapsed_seconds = map(float, output.split())
        if delivered != published:
            raise BenchmarkError(f"{name} published {published} and got {delivered:.0f}")
        used = node.cpu_seconds() - used_before
        return {"rate": delivered / elapsed_seconds, "cpu_seconds": used / delivered}


def figures_of(report: Any, cpu: CpuLog) -> Figures:
    delivered = report["measured"]["delivered"]
    if delivered == 0:
        raise BenchmarkError("nothing was delivered in the measured time")
    start = report["started_at_unix_us"] / 1e6
    figures = {
        "rate": report["per_second"]["delivered"],
        "cpu_seconds": (cpu.at(start + report["elapsed_us"] / 1e6) - cpu.at(start)) / delivered,
        "client_cpu_seconds": report["own_cpu_us"] / 1e6 / delivered,
    }
    if latency := report["latency_us"]:
        figures |= {f"{name}_seconds": latency[name] / 1e6 for name in ("p50", "p99")}
    return figures
