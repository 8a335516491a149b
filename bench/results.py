"""What was measured, and the JSON file that keeps it."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.cluster import WARREN, BenchmarkError

# For a row of messages: rate, and per delivery cpu_seconds, client_cpu_seconds, p50_seconds and
# p99_seconds. For a scenario: the names of its readings.
Figures = dict[str, float]


def median(runs: list[Figures]) -> Figures:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


@dataclass(frozen=True)
class Result:
    row: str
    broker: str
    queue_kind: str = ""  # Where a row is run with more than one.
    size: int = 0  # Of a scenario.
    figures: Figures = field(default_factory=dict)
    error: str = ""

    @property
    def is_rival(self) -> bool:
        return self.broker != WARREN

    @property
    def label(self) -> str:
        return f"{self.broker} {self.queue_kind}".strip()

    @property
    def key(self) -> tuple[str, int, str]:
        return self.row, self.size, self.label


def load(path: Path) -> list[Result]:
    try:
        return [Result(**entry) for entry in json.loads(path.read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise BenchmarkError(f"{path} does not hold results: {error}") from error


def save(path: Path, results: Iterable[Result]) -> None:
    """Of two results for the same thing, the later counts."""
    lines = []
    for _, result in sorted({result.key: result for result in results}.items()):
        figures = {name: float(f"{value:.4g}") for name, value in result.figures.items()}
        entry = asdict(result) | {"figures": figures}
        lines.append(json.dumps({name: value for name, value in entry.items() if value}))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".new")
    draft.write_text("[\n" + ",\n".join(lines) + "\n]\n")
    draft.replace(path)
