"""scripts/chaos and scripts/failover, briefly."""

import re
from pathlib import Path

from faults.campaign import Campaign, Plan
from faults.kinds import Fault
from faults.subject import Subject
from harness.control import run_command
from harness.isolation import outer_environment

SCRIPTS = Path(__file__).resolve().parents[3] / "scripts"


def run_script(name, sbin, options):
    command = [str(SCRIPTS / name), "--sbin", str(sbin), *options.split()]
    done = run_command(command, outer_environment())
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def findings_under(cluster, fault):
    subject = Subject(cluster)
    subject.declare(cluster[0], ["mirrored.0"])
    plan = Plan(seed=1, seconds=0, faults={"planted": fault}, hold_seconds=(0, 0), rate=500)
    return Campaign(subject, plan, print).run().findings


def test_a_short_run_of_chaos_breaks_no_promise(sbin, pytestconfig, tmp_path):
    shards = pytestconfig.option.shards or 2
    options = f"--seed 1 --duration 12 --hold 1 2 --shards {shards} --logs {tmp_path}"
    report = run_script("chaos", sbin, options)
    assert re.search(r"^[1-9][\d,]* confirmed", report, re.MULTILINE)
    assert report.endswith("No promise was broken.\n")


def test_chaos_notices_messages_that_vanish(cluster):
    def steal(strike):
        # Consumers that are not preferred get nothing, so whatever this one takes is gone.
        with strike.cluster[0].connect() as connection:
            thief = connection.channel()
            next(thief.consume("mirrored.0", auto_ack=True, arguments={"x-priority": 1}))

    assert set(findings_under(cluster, Fault("", 3, steal))) == {"lost"}


def test_chaos_notices_a_failure_that_it_did_not_excuse(cluster):
    def restart_primary(strike):
        strike.cluster[0].restart()

    findings = findings_under(cluster, Fault("", 0, restart_primary))
    assert set(findings) >= {"survivor upset", "needless failover"}


def test_failover_times_busy_and_idle_queues(sbin):
    table = run_script("failover", sbin, "--faults kill --queues 50 --runs 1")
    rows = re.findall(r"^\| Warren \| kill \| 50 \| (\w+)(?: \| \d+\.\d+){4} \|$", table, re.M)
    assert rows == ["follower", "leader"]
