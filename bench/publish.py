"""Writes results into the documentation, between marks such as <!-- benchmark: 3 -->."""

import re
from pathlib import Path

from bench.chart import chart
from bench.cluster import BenchmarkError
from bench.results import Result, save
from bench.table import geometric_mean, in_group, tables, times
from bench.tools import ROOT


def fill(page: Path, blocks: dict[str, str]) -> None:
    text = page.read_text()
    for name, block in blocks.items():
        marks = rf"<!-- benchmark: {name} -->\n(.*?)<!-- end -->"
        if not (old := re.search(marks, text, re.DOTALL)):
            raise BenchmarkError(f"{page} has no mark <!-- benchmark: {name} -->")
        text = f"{text[:old.start(1)]}\n{block}\n\n{text[old.end(1):]}"
    page.write_text(text)


def headline(results: list[Result]) -> str:
    replicated, single = (geometric_mean(in_group(results, group)) for group in ("3", "1"))
    if not replicated or not single:
        raise BenchmarkError("the README needs the rows '1-*' and '3-*' of Warren and a RabbitMQ")
    return (
        f"Warren is **{times(replicated)}** as fast as the best RabbitMQ with three synced copies,"
        f" and **{times(single)}** on one node.\nThese are geometric means of rates and latencies"
        " over [all the main workloads](docs/performance.md).\n\n"
        "![Deliveries a second, for Warren and RabbitMQ](docs/performance.svg)"
    )


def publish(results: list[Result]) -> None:
    fill(ROOT / "README.md", {"headline": headline(results)})
    fill(ROOT / "docs/performance.md", tables(results))
    (ROOT / "docs/performance.svg").write_text(chart(results))
    save(ROOT / "docs/performance.json", results)
