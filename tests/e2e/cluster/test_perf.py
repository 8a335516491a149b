"""`warren perf` against a real cluster."""

import json

import pytest

from harness.control import run_command


@pytest.mark.threads
def test_a_short_run_accounts_for_every_message(warren, cluster):
    cluster.set_policy("mirror", ".*", {"ha-mode": "all"})
    uris = [word for node in cluster for word in ("--uri", node.endpoint.url)]
    load = "--queues 4 --publishers 3 --consumers 3 --size 1KiB --persistent --confirm 200"
    done = run_command([warren, "perf", *uris, *load.split(), "--count", "15000", "--json"])
    assert done.returncode == 0, done.stdout + done.stderr

    report = json.loads(done.stdout)
    assert report["total"] == dict(published=15000, confirmed=15000, nacked=0, delivered=15000)
    assert [report["check"][name] for name in ("lost", "repeated", "reordered")] == [0, 0, 0]
    assert cluster.ctl.table("list_queues", "name") == []


FEATURES = [
    "--confirm 200 --priorities 9 --expiration 600000 --correlation-ids --headers 20",
    "--confirm 200 --dead-letter --reject",
    "--confirm 200 --dead-letter --expiration 2",
    "--tx 50 --get 100 --queues 2",
    "--confirm 200 --get 100 --no-ack --size 5000",
    "--confirm 200 --rpc queue --size 5000",
    "--confirm 200 --rpc direct",
    "--confirm 200 --topic 20 --unique-keys --extra-headers 5 --priorities 3 --split-writes",
    "--confirm 200 --consumers 3 --slow-consumers 2 --prefetch 50",
]


@pytest.mark.threads
def test_every_feature_accounts_for_every_message(warren, cluster):
    cluster.set_policy("mirror", ".*", {"ha-mode": "all"})
    first, second, *_ = (node.endpoint.url for node in cluster)
    common = f"--uri {first} --consumer-uri {second} --persistent --count 1000 --json"
    for feature in FEATURES:
        done = run_command([warren, "perf", *common.split(), *feature.split()])
        assert done.returncode == 0, feature + done.stdout + done.stderr
        report = json.loads(done.stdout)
        assert report["total"] == dict(published=1000, confirmed=1000, nacked=0, delivered=1000)
        assert report["check"]["reordered"] == 0


def test_a_run_without_a_broker_says_so(warren, lab):
    address = lab.add_node().endpoint
    done = run_command([warren, "perf", "--uri", address.url, "--count", "1"])
    assert done.returncode == 2
    assert address.host in done.stderr
