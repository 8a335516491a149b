"""The results, as Markdown."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

from bench.cluster import Broker
from bench.measure import Figures
from bench.rows import Row

HEADINGS = {
    "1": "One node",
    "3": "Three nodes, three copies, safe",
    "feature": "Features, one node, safe",
}
COLUMNS = [
    "Workload",
    "Broker",
    "Deliveries/s",
    "p99",
    "Broker CPU/message",
    "Client CPU/message",
    "Ratio",
    "Target",
]


@dataclass(frozen=True)
class Outcome:
    row: Row
    broker: Broker
    queue_kind: str
    figures: Figures | None  # None if a run failed.

    @property
    def label(self) -> str:
        return f"{self.broker.name}, {self.queue_kind}"

    @property
    def score(self) -> float | None:
        """Higher is better."""
        if self.figures is None:
            return None
        return 1 / max(self.figures.p99_us, 1) if self.row.by_latency else self.figures.rate


def ratio(outcome: Outcome, outcomes: list[Outcome]) -> float | None:
    """How many times better it is than the best RabbitMQ on its row."""
    rivals = [o.score for o in outcomes if o.row == outcome.row and o.broker.is_rival and o.score]
    return outcome.score / max(rivals) if rivals and outcome.score else None


def microseconds(value: float) -> str:
    if value >= 1000:
        return f"{value / 1000:,.1f} ms"
    return f"{value:.2f} us" if value < 10 else f"{value:.0f} us"


def cells(outcome: Outcome, times: float | None) -> list[str]:
    figures = outcome.figures
    measured = ["failed", "", "", ""]
    if figures:
        durations = [figures.p99_us, figures.broker_cpu_us, figures.client_cpu_us]
        measured = [f"{figures.rate:,.0f}", *map(microseconds, durations)]
    target = "" if outcome.broker.is_rival else f"{outcome.row.target:g}x"
    return [outcome.row.title, outcome.label, *measured, f"{times:.2f}x" if times else "", target]


def section(heading: str, outcomes: list[Outcome]) -> str:
    table = [COLUMNS, ["---"] * 2 + ["---:"] * (len(COLUMNS) - 2)]
    ratios = defaultdict(list)
    for outcome in outcomes:
        times = ratio(outcome, outcomes)
        table.append(cells(outcome, times))
        if times and not outcome.broker.is_rival:
            ratios[outcome.label].append(times)
    lines = [f"## {heading}", "", *(f"| {' | '.join(line)} |" for line in table)]
    for label, values in ratios.items():
        mean = statistics.geometric_mean(values)
        lines += ["", f"{label}: geometric mean {mean:.1f}x over {len(values)} rows."]
    return "\n".join(lines)


def markdown(rows: list[Row], outcomes: list[Outcome]) -> str:
    ordered = sorted(outcomes, key=lambda outcome: rows.index(outcome.row))
    groups = dict.fromkeys(outcome.row.group for outcome in ordered)
    return "\n\n".join(
        section(HEADINGS[group], [o for o in ordered if o.row.group == group]) for group in groups
    )
