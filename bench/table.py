"""The results as Markdown tables, with their ratios and verdicts."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from bench.results import Result
from bench.rows import ROWS, Row
from bench.scenarios import SCENARIOS, Reading

HEADINGS = {
    "3": "Three nodes, three copies, safe",
    "1": "One node",
    "failover": "Longest gap in confirms",
    "footprint": "Footprint",
    "feature": "Features",
    "shape": "Other shapes",
    "operation": "Operations",
    "shards": "Shards",
}


def rounded(value: float) -> str:
    """To three digits."""
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def scaled(value: float, units: dict[str, float]) -> str:
    """In the first unit of which there is at least one, or else the last."""
    name = next((name for name, size in units.items() if abs(value) >= size), list(units)[-1])
    return f"{rounded(value / units[name])} {name}"


FORMATS: dict[str, Callable[[float], str]] = {
    "rate": lambda value: f"{rounded(value)}/s",
    "seconds": lambda value: scaled(value, {"s": 1, "ms": 1e-3, "µs": 1e-6}),
    "bytes": lambda value: scaled(value, {"GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10}),
    "cores": lambda value: f"{value:.2%}",
}


def times(ratio: float) -> str:
    if 0 <= ratio < 0.01:
        return "under 0.01x"
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x" if ratio >= 1 else f"{ratio:.2f}x"


def table(columns: list[str], lines: Iterable[list[str]]) -> str:
    rule = "|---|" + "--:|" * (len(columns) - 1)
    head, *body = (f"| {' | '.join(cells)} |" for cells in [columns, *lines])
    return "\n".join([head, rule, *body])


def labels_of(results: list[Result]) -> list[str]:
    """RabbitMQ's first."""
    return sorted({result.label for result in results})


def cell(results: list[Result], label: str, figure: str, unit: str) -> str:
    for result in results:
        if result.label == label:
            return "failed" if result.error else FORMATS[unit](result.figures[figure])
    return ""


def verdict(checks: list[bool]) -> str:
    return "" if not checks else "yes" if all(checks) else "**no**"


@dataclass(frozen=True)
class Contest:
    """The results of one row, at one size."""

    results: list[Result]

    def rivals(self, figure: str) -> list[float]:
        return [r.figures[figure] for r in self.results if r.is_rival and figure in r.figures]

    def ours(self, figure: str) -> list[float]:
        """One for each kind of queue."""
        ordered = sorted(self.results, key=lambda result: result.label)
        return [r.figures[figure] for r in ordered if not r.is_rival and figure in r.figures]

    def ratios(self, figure: str) -> list[float]:
        """How many times better than the best RabbitMQ."""
        if not (rivals := self.rivals(figure)):
            return []
        if figure == "rate":
            return [value / max(rivals) for value in self.ours(figure)]
        return [min(rivals) / value for value in self.ours(figure) if min(value, *rivals) > 0]

    def both(self, figure: str) -> str:
        """The least of RabbitMQ's, and the greatest of Warren's."""
        values = sorted(self.rivals(figure))[:1] + sorted(self.ours(figure))[-1:]
        return " → ".join(map(FORMATS["seconds"], values))

    @property
    def failed(self) -> bool:
        return any(result.error and not result.is_rival for result in self.results)


def contests(results: list[Result]) -> Iterator[tuple[Row, Contest]]:
    for row in ROWS:
        if of_row := [result for result in results if result.row == row.name]:
            yield row, Contest(of_row)


def judged_by(row: Row) -> tuple[str, str]:
    """A figure and its unit."""
    return ("p99_seconds", "seconds") if row.by_latency else ("rate", "rate")


def message_line(row: Row, contest: Contest, labels: list[str]) -> list[str]:
    ratios = contest.ratios(judged_by(row)[0])
    checks = [ratio >= row.target for ratio in ratios] + [False] * contest.failed
    target = f"{row.target:g}x"
    if row.cpu_share_max:
        checks += [1 / ratio <= row.cpu_share_max for ratio in contest.ratios("cpu_seconds")]
        target += f", {row.cpu_share_max:.0%} CPU"
    return [
        row.title,
        *(cell(contest.results, label, *judged_by(row)) for label in labels),
        *map(contest.both, ["p50_seconds", "p99_seconds", "cpu_seconds"]),
        " / ".join(map(times, ratios)),
        target,
        verdict(checks),
    ]


def geometric_mean(results: list[Result]) -> float | None:
    """Of a group's ratios. Of the kinds of queue, each row counts the slower."""
    ratios = [contest.ratios(judged_by(row)[0]) for row, contest in contests(results)]
    return statistics.geometric_mean(map(min, ratios)) if ratios and all(ratios) else None


def message_table(results: list[Result]) -> str:
    labels = labels_of(results)
    columns = ["Workload", *labels, "p50", "p99", "CPU/message", "Ratio", "Target", "Met"]
    text = table(columns, (message_line(*entry, labels) for entry in contests(results)))
    mean = geometric_mean(results)
    return f"{text}\n\nThe geometric mean of the ratios is {times(mean)}." if mean else text


def shard_table(results: list[Result]) -> str:
    by_title: dict[str, list[Result]] = defaultdict(list)
    for row, contest in contests(results):
        by_title[row.title] += contest.results
    lines = []
    for title, pair in by_title.items():
        if len(pair) == 2 and not any(result.error for result in pair):
            rates = [result.figures["rate"] for result in pair]
            cpu = [FORMATS["seconds"](result.figures["cpu_seconds"]) for result in pair]
            client = f"{pair[1].figures['client_cpu_seconds'] * rates[1]:.0%}"
            gain = times(rates[1] / rates[0])
            lines.append([title, *map(FORMATS["rate"], rates), gain, " → ".join(cpu), client])
    columns = ["Workload", "1 shard", "2 shards", "Gain", "CPU/message", "Generator's core"]
    return table(columns, lines)


def reading_lines(reading: Reading, results: list[Result], labels: list[str]) -> list[list[str]]:
    lines: list[list[str]] = []
    unit_cost_before = 0.0
    for size in sorted({result.size for result in results}):
        contest = Contest([result for result in results if result.size == size])
        ours, ratios = contest.ours(reading.name), contest.ratios(reading.name)
        targets, checks = [], [False] * contest.failed
        if limit := reading.limits.get(size):
            targets.append(FORMATS[reading.unit](limit))
            checks += [value <= limit for value in ours]
        elif ratios and reading.ratio:
            targets.append(f"{reading.ratio:g}x")
            checks += [ratio >= reading.ratio for ratio in ratios]
        unit_cost = ours[0] / size if ours and ours[0] > 0 and size and reading.grows else 0
        growth = times(unit_cost / unit_cost_before) if unit_cost and unit_cost_before else ""
        unit_cost_before = unit_cost
        cells = [cell(contest.results, label, reading.name, reading.unit) for label in labels]
        title, ratio = "" if lines else reading.title, "".join(map(times, ratios))
        judgement = [ratio, growth, "".join(targets), verdict(checks)]
        lines.append([title, f"{size:,}" if size else "", *cells, *judgement])
    return lines


def scenario_table(results: list[Result]) -> str:
    labels, lines = labels_of(results), []
    for scenario in SCENARIOS:
        of_scenario = [result for result in results if result.row == scenario.name]
        for reading in scenario.readings:
            lines += reading_lines(reading, of_scenario, labels)
    return table(["What", "N", *labels, "Ratio", "Growth", "Target", "Met"], lines)


def in_group(results: list[Result], group: str) -> list[Result]:
    return [result for result in results if result.row.startswith(f"{group}-")]


def tables(results: list[Result]) -> dict[str, str]:
    """By group."""
    layouts = {row.group: message_table for row in ROWS} | {"shards": shard_table}
    return {
        group: layouts.get(group, scenario_table)(chosen)
        for group in HEADINGS
        if (chosen := in_group(results, group))
    }


def markdown(results: list[Result]) -> str:
    sections = [f"## {HEADINGS[group]}\n\n{text}" for group, text in tables(results).items()]
    failures = [f"- {r.label}, {r.row}: {r.error.splitlines()[0]}" for r in results if r.error]
    return "\n\n".join(sections + (["## Failures", "\n".join(failures)] if failures else []))
