"""One run of scripts/chaos: faults from a seed, one after another, under traffic."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from harness import Node, becomes

from .applications import Applications
from .kinds import Fault, Strike
from .subject import Subject

# Lets a fault's last effects pass, so that they are not put down to the next one.
CALM_SECONDS = 0.5


@dataclass(frozen=True)
class Plan:
    seed: int
    seconds: float
    faults: Mapping[str, Fault]
    hold_seconds: tuple[float, float]  # The least and the most that a fault lasts.
    rate: float  # Publishes a second on each node.


@dataclass
class Gaps:
    """For each strike, the longest gap in confirms."""

    survivors: list[float] = field(default_factory=list)
    everyone: list[float] = field(default_factory=list)


@dataclass
class Outcome:
    gaps: dict[str, Gaps] = field(default_factory=lambda: defaultdict(Gaps))
    findings: dict[str, list[object]] = field(default_factory=dict)
    confirms: int = 0
    deliveries: int = 0


class Campaign:
    def __init__(self, subject: Subject, plan: Plan, say: Callable[[str], None]) -> None:
        self._subject = subject
        self._cluster = subject.cluster
        self._plan = plan
        self._say = say
        self._random = random.Random(plan.seed)
        self._outcome = Outcome()
        self._primaries = subject.await_whole()
        self._applications = Applications(self._cluster.nodes, subject.queues, plan.rate)

    def run(self) -> Outcome:
        outcome = self._outcome
        with self._applications as applications:
            try:
                self._strike_until(time.monotonic() + self._plan.seconds)
                self._drain()
            except AssertionError as failure:
                outcome.findings["did not heal"] = [failure]
            outcome.findings |= applications.findings("did not heal" not in outcome.findings)
        outcome.confirms = applications.ledger.confirms
        outcome.deliveries = applications.ledger.deliveries
        return outcome

    def _schedule(self) -> Iterator[str]:
        """Deals every kind once before any comes again."""
        while True:
            yield from self._random.sample(list(self._plan.faults), len(self._plan.faults))

    def _strike_until(self, deadline: float) -> None:
        self._applications.await_progress()
        self._applications.take_gaps()
        for kind in self._schedule():
            nodes = self._random.sample(self._cluster.nodes, len(self._cluster))
            for turn in range(len(nodes) if self._plan.faults[kind].rolls else 1):
                self._strike(kind, nodes[turn:] + nodes[:turn])
            if time.monotonic() >= deadline:
                return

    def _strike(self, kind: str, nodes: Sequence[Node]) -> None:
        fault = self._plan.faults[kind]
        victims = nodes[: fault.victims]
        seconds = self._random.uniform(*self._plan.hold_seconds)
        # Consumers that keep up leave a fault next to nothing to lose.
        with_backlog = self._random.choice([True, False])
        self._say(f"{kind} of {nodes[0]}, {seconds:.1f} s{', with a backlog' * with_backlog}")

        self._applications.excuse_only(victims)
        self._applications.acknowledging = not with_backlog
        time.sleep(CALM_SECONDS if with_backlog else 0)
        fault.inflict(Strike(self._cluster, nodes, seconds, self._random))
        before, self._primaries = self._primaries, self._recover()
        if not victims and self._primaries != before:
            self._outcome.findings.setdefault("needless failover", []).append((kind, nodes[0]))
        self._note_gaps(kind, victims)

    def _recover(self) -> dict[str, Node]:
        self._subject.await_whole()
        self._applications.acknowledging = True
        self._applications.await_progress()
        time.sleep(CALM_SECONDS)
        primaries = self._subject.await_whole()
        self._applications.await_progress()
        return primaries

    def _note_gaps(self, kind: str, victims: Sequence[Node]) -> None:
        gaps, noted = self._applications.take_gaps(), self._outcome.gaps[kind]
        noted.everyone.append(max(gaps.values()))
        if survivors := [gap for node, gap in gaps.items() if node not in victims]:
            noted.survivors.append(max(survivors))
        findings = self._applications.findings(drained=False) | self._outcome.findings
        so_far = "".join(f"; {name}: {len(cases)}" for name, cases in findings.items())
        self._say(f"  healed; gaps {', '.join(f'{gap:.3f}' for gap in gaps.values())} s{so_far}")

    def _drain(self) -> None:
        self._applications.excuse_only(())
        self._applications.stop_publishing()
        empty = dict.fromkeys(self._subject.queues, "0")
        becomes(lambda: dict(self._cluster.ctl.table("list_queues", "name", "messages")), empty)
