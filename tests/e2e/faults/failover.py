"""Times the pause that a surviving node's clients see when their queues' primary fails."""

import argparse
import itertools
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster.load import Load
from cluster.queues import PERSISTENT, channel_on
from harness import Cluster, Node

from . import command
from .subject import Subject, kind_of

SAMPLED_QUEUES_MAX = 20
PUBLISHES_PER_SECOND = 1000
SETTLING_SECONDS = 1
REJOINING_SECONDS = 2

FAILURES: dict[str, Callable[[Cluster, Node], None]] = {
    "kill": lambda _, node: node.kill(),
    "freeze": lambda _, node: node.pause(),
    "partition": lambda cluster, node: cluster.cut_off(node),
    "restart": lambda _, node: node.stop(),
}


@dataclass(frozen=True)
class Trial:
    failure: str
    queue_kind: str
    queue_count: int
    victim_leads_controller: bool

    @property
    def sample_count(self) -> int:
        return min(self.queue_count, SAMPLED_QUEUES_MAX)

    def sample_names(self) -> list[str]:
        """As `warren perf --queue` numbers them."""
        stem = f"{self.queue_kind}.sample"
        numbered = [f"{stem}-{number + 1}" for number in range(self.sample_count)]
        return numbered if self.sample_count > 1 else [stem]

    def queue_names(self) -> list[str]:
        """The samples are spread evenly and include the last, as queues fail over in order."""
        names = [f"{self.queue_kind}.idle-{number}" for number in range(self.queue_count)]
        for number, name in enumerate(self.sample_names(), 1):
            names[number * self.queue_count // self.sample_count - 1] = name
        return names

    def perf_options(self) -> str:
        count = self.sample_count
        quorum = "" if kind_of(self.queue_kind).policy else "--queue-type quorum"
        return (
            f"--queue {self.queue_kind}.sample {quorum} --queues {count} --publishers {count}"
            f" --size 256 --confirm 100 --rate {PUBLISHES_PER_SECOND} --warm-up 0.5"
        )


@dataclass(frozen=True)
class Waits:
    gap_seconds: float
    idle_seconds: float | None  # For the first publishes to queues that were idle until the fault.


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/failover", description=__doc__)
    add, count, folder = parser.add_argument, command.count, command.sbin_folder
    add("--faults", nargs="+", choices=FAILURES, default=FAILURES, help="(all)")
    add("--queues", nargs="+", type=count, default=[1, 10000], help="for Warren (1 10000)")
    add("--queue-kind", choices=["quorum", "mirrored"], default="quorum", help="(quorum)")
    add("--runs", type=count, default=3, help="of each row (3)")
    add(
        "--sbin",
        type=folder,
        default=str(command.WARREN_SBIN),
        help="Warren's commands, which also make the load (build/release/sbin)",
    )
    add("--skip-warren", action="store_true", help="measure RabbitMQ alone")
    add("--rabbitmq-sbin", type=folder, metavar="SBIN", help="measure this RabbitMQ too")
    add("--rabbitmq-queues", nargs="+", type=count, default=[1], help="for RabbitMQ (1)")
    add("--json", action="store_true", help="print each row as a line of JSON")
    arguments = parser.parse_args()
    if arguments.skip_warren and not arguments.rabbitmq_sbin:
        parser.error("--skip-warren needs --rabbitmq-sbin")
    return arguments


def choose_victim(subject: Subject, trial: Trial) -> Node:
    if not subject.is_warren:
        return subject.cluster[0]
    leader = subject.controller_leader()
    return leader if trial.victim_leads_controller else subject.cluster.others(leader)[0]


def time_first_publishes(channel: Any, queues: list[str]) -> float:
    """The channel is in a transaction, whose commit waits for all the queues at once."""
    start = time.monotonic()
    for queue in queues:
        channel.basic_publish("", queue, b"first", PERSISTENT)
    channel.tx_commit()
    return time.monotonic() - start


def measure(subject: Subject, trial: Trial, warren: Path) -> Waits:
    """Leaves the cluster broken."""
    victim = choose_victim(subject, trial)
    survivor = subject.cluster.others(victim)[-1]
    subject.declare(victim, trial.queue_names())
    assert set(subject.await_whole().values()) == {victim}, f"{victim} does not lead every queue"
    idle = [name for name in subject.queues if ".idle-" in name][-SAMPLED_QUEUES_MAX:]
    with channel_on(survivor) as channel, Load(warren, survivor, trial.perf_options()) as load:
        channel.tx_select()
        FAILURES[trial.failure](subject.cluster, victim)
        idle_seconds = time_first_publishes(channel, idle) if idle else None
        time.sleep(SETTLING_SECONDS)
        if trial.failure == "restart":
            victim.start()
            time.sleep(REJOINING_SECONDS)
        # This waits for the last confirms, however long the failover takes.
        return Waits(load.finish()["confirm_gap_max_us"] / 1e6, idle_seconds)


def rows(sbin: Path, is_warren: bool, arguments: argparse.Namespace) -> Iterator[str]:
    warren = (arguments.sbin / "rabbitmq-server").resolve()
    counts = arguments.queues if is_warren else arguments.rabbitmq_queues
    roles = [False, True] if is_warren else [False]
    for failure, count, leads in itertools.product(arguments.faults, counts, roles):
        trial, runs = Trial(failure, arguments.queue_kind, count, leads), []
        for _ in range(arguments.runs):
            with command.open_lab(sbin) as lab:
                subject = Subject(lab.start_cluster())
                if kind_of(trial.queue_kind).policy and not subject.has_mirrors:
                    raise RuntimeError(f"{subject.name} has only quorum queues")
                runs.append(measure(subject, trial, warren))
        role = ("leader" if leads else "follower") if is_warren else ""
        gaps = [run.gap_seconds for run in runs]
        idle = [run.idle_seconds for run in runs if run.idle_seconds is not None]
        if arguments.json:
            row = {"broker": subject.name, "fault": failure, "queues": count, "victim": role}
            yield json.dumps(row | {"gap_seconds": gaps, "idle_seconds": idle})
        else:
            waits = f"{command.spread(gaps)} | {command.spread(idle)}"
            yield f"| {subject.name} | {failure} | {count:,} | {role} | {waits} |"


def print_headings() -> None:
    print("Waits for a confirm, in seconds:\n")
    print("| Broker | Fault | Queues | Victim | Gap, median | Longest | Idle, median | Longest |")
    print("|---|---|--:|---|--:|--:|--:|--:|", flush=True)


def failover(arguments: argparse.Namespace) -> bool:
    if not arguments.json:
        print_headings()
    brokers = [] if arguments.skip_warren else [(arguments.sbin, True)]
    brokers += [(arguments.rabbitmq_sbin, False)] if arguments.rabbitmq_sbin else []
    for sbin, is_warren in brokers:
        for row in rows(sbin, is_warren, arguments):
            print(row, flush=True)
    return True


def main() -> int:
    arguments = parse_arguments()
    return command.run(lambda: failover(arguments))
