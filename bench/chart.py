"""The README's chart: for each workload, RabbitMQ's best rate as a share of Warren's."""

from dataclasses import dataclass
from xml.sax.saxutils import escape

from bench.results import Result
from bench.table import FORMATS, HEADINGS, contests, in_group, times

SHOWN = {
    "3": ["3-16b", "3-1k", "3-queues", "3-waiting", "3-64k"],
    "1": ["1-16b", "1-safe", "1-queues", "1-fanout", "1-waiting"],
}
WIDTH, MARGIN, BARS_LEFT, BAR_WIDTH_MAX, BAR_HEIGHT = 840, 24, 330, 330, 13
TOP, HEADING_HEIGHT, ROW_HEIGHT = 52, 38, 40
# It has a background of its own, so it is readable even where a page's theme is not the system's.
STYLE = """
text { font: 14px -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title, .ratio { font-size: 17px; font-weight: 600 } .ratio { text-anchor: end }
.heading { font-weight: 600 } .note { font-size: 12px; fill: #59636e }
.paper { fill: #ffffff; stroke: #d1d9e0 } .rule { stroke: #d1d9e0 }
.warren { fill: #0f766e } .rival { fill: #e8821e }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #a5adb8 } .warren { fill: #2dd4bf }
  .paper { fill: #0d1117; stroke: #3d444d } .rule { stroke: #3d444d }
}
"""


@dataclass(frozen=True)
class Pair:
    title: str
    warren: float
    rival: float


def pairs_of(results: list[Result], group: str) -> list[Pair]:
    return [
        Pair(row.title, min(contest.ours("rate")), max(contest.rivals("rate")))
        for row, contest in contests(in_group(results, group))
        if row.name in SHOWN[group] and contest.ratios("rate")
    ]


def text(x: float, y: float, content: str, style: str = "label") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}">{escape(content)}</text>'


def bar(x: float, y: float, width: float, style: str, caption: str) -> str:
    box = f'x="{x}" y="{y}" width="{width:.1f}" height="{BAR_HEIGHT}" rx="2"'
    return f'<rect {box} class="{style}"/>' + text(x + width + 6, y + 11, caption, "note")


def draw_pair(pair: Pair, top: int) -> list[str]:
    scale = BAR_WIDTH_MAX / max(pair.warren, pair.rival)
    rate = FORMATS["rate"]
    return [
        text(MARGIN, top + 19, pair.title),
        bar(BARS_LEFT, top, pair.warren * scale, "warren", rate(pair.warren)),
        bar(BARS_LEFT, top + BAR_HEIGHT + 2, pair.rival * scale, "rival", rate(pair.rival)),
        text(WIDTH - MARGIN, top + 20, times(pair.warren / pair.rival), "ratio"),
    ]


def chart(results: list[Result]) -> str:
    versions = sorted({r.broker.removeprefix("RabbitMQ ") for r in results if r.is_rival})
    title = "Deliveries a second"
    parts = [
        text(MARGIN, 36, title, "title"),
        bar(BARS_LEFT, 24, BAR_HEIGHT, "warren", "Warren"),
        bar(BARS_LEFT + 90, 24, BAR_HEIGHT, "rival", f"The best of RabbitMQ {', '.join(versions)}"),
    ]
    top = TOP
    for group in SHOWN:
        parts.append(f'<path d="M{MARGIN} {top}H{WIDTH - MARGIN}" class="rule"/>')
        parts.append(text(MARGIN, top + 24, HEADINGS[group], "heading"))
        top += HEADING_HEIGHT
        for pair in pairs_of(results, group):
            parts += draw_pair(pair, top)
            top += ROW_HEIGHT
    note = "Each row has its own scale. Safe: persistent messages, confirms and acks."
    parts.append(text(MARGIN, top + 12, note, "note"))
    height = top + 30
    paper = f'x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="8"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<title>{title}: Warren and RabbitMQ</title>",
        f"<style>{STYLE}</style>",
        f'<rect {paper} class="paper"/>',
    ]
    return "\n".join([*head, *parts, "</svg>\n"])
