"""Breaks a cluster of three again and again under traffic, and checks every message."""

import argparse
import itertools
import secrets
import shutil
from datetime import datetime, timezone
from pathlib import Path

from harness import Lab

from . import command
from .campaign import Campaign, Outcome, Plan
from .kinds import FAULTS
from .subject import QUEUE_KINDS, Subject

EXAMPLES_SHOWN = 3


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"\n  {name:<10} {fault.help}" for name, fault in FAULTS.items())
    parser = argparse.ArgumentParser(
        prog="scripts/chaos",
        description=__doc__,
        epilog=f"faults:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, count, seconds = parser.add_argument, command.count, command.seconds
    add("--duration", type=seconds, default=120, help="seconds in which faults begin (120)")
    add("--seed", type=int, default=secrets.randbelow(10**6), help="of the schedule (random)")
    add("--faults", nargs="+", choices=FAULTS, default=FAULTS, metavar="FAULT", help="(all)")
    add(
        "--hold",
        type=seconds,
        nargs=2,
        default=(0, 10),
        metavar=("LEAST", "MOST"),
        help="seconds that a fault lasts (0 10)",
    )
    add("--queues", type=count, default=9, help="dealt out over the kinds and the nodes (9)")
    add("--queue-kinds", nargs="+", choices=QUEUE_KINDS, help="(all that the broker has)")
    add("--rate", type=count, default=150, help="publishes a second on each node (150)")
    add(
        "--sbin",
        type=command.sbin_folder,
        default=str(command.WARREN_SBIN),
        help="Warren's or RabbitMQ's commands (build/release/sbin)",
    )
    add("--shards", type=count, help="in each Warren node (one a core)")
    add("--config", type=Path, help="every node's rabbitmq.conf (empty)")
    add("--logs", type=Path, default=command.BUILD / "chaos", help="kept on failure (build/chaos)")
    return parser.parse_args()


def declare_queues(subject: Subject, count: int, kinds: list[str] | None) -> None:
    kinds = kinds or [
        name for name, k in QUEUE_KINDS.items() if subject.has_mirrors or not k.policy
    ]
    if not subject.has_mirrors and any(QUEUE_KINDS[kind].policy for kind in kinds):
        raise RuntimeError(f"{subject.name} has only quorum queues")
    places = itertools.cycle(itertools.product(subject.cluster, kinds))
    dealt = [(node, f"{kind}.{number}") for number, (node, kind) in zip(range(count), places)]
    for node in subject.cluster:
        subject.declare(node, [name for leader, name in dealt if leader is node])


def report(outcome: Outcome) -> str:
    lines = [
        "Gaps in confirms, in seconds:\n",
        "| Fault | Strikes | Survivors, median | Longest | All clients, median | Longest |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for kind in FAULTS:
        if gaps := outcome.gaps.get(kind):
            survivors, everyone = command.spread(gaps.survivors), command.spread(gaps.everyone)
            lines += [f"| {kind} | {len(gaps.everyone)} | {survivors} | {everyone} |"]
    lines += [f"\n{outcome.confirms:,} confirmed, {outcome.deliveries:,} delivered."]
    for name, cases in outcome.findings.items():
        lines += [f"FAILED: {name}: {len(cases):,}, such as {cases[:EXAMPLES_SHOWN]}"]
    return "\n".join(lines if outcome.findings else [*lines, "No promise was broken."])


def keep_logs(lab: Lab, diary: list[str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "faults.log").write_text("\n".join(diary) + "\n")
    for node in lab.nodes:
        (folder / f"{node.host.name}.log").write_text(node.log())
        if (node.home / "log").exists():
            shutil.copytree(node.home / "log", folder / node.host.name, dirs_exist_ok=True)
    command.say(f"The logs are in {folder}")


def chaos(arguments: argparse.Namespace) -> bool:
    diary: list[str] = []

    def note(text: str) -> None:
        diary.append(f"{datetime.now(timezone.utc).time().isoformat('milliseconds')} {text}")
        command.say(diary[-1])

    faults = {name: FAULTS[name] for name in arguments.faults}
    least, most = arguments.hold
    plan = Plan(arguments.seed, arguments.duration, faults, (least, most), arguments.rate)
    config = arguments.config.read_text() if arguments.config else ""
    with command.open_lab(arguments.sbin, arguments.shards) as lab:
        passed = False
        try:
            subject = Subject(lab.start_cluster(config=config))
            declare_queues(subject, arguments.queues, arguments.queue_kinds)
            note(f"{subject.name}, seed {plan.seed}")
            outcome = Campaign(subject, plan, note).run()
            if problems := lab.take_problems():
                outcome.findings["node failed"] = list(problems)
            diary.append(report(outcome))
            print(diary[-1])
            passed = not outcome.findings
        finally:
            if not passed:
                keep_logs(lab, diary, arguments.logs / f"seed-{plan.seed}")
    return passed


def main() -> int:
    arguments = parse_arguments()
    return command.run(lambda: chaos(arguments))
