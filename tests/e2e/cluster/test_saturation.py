"""Load does not look like death."""

import contextlib
import os
import subprocess
import time

import pytest

from .load import Load
from .status import count_downs, status
from .traffic import Traffic

SECONDS = 25
SPINNERS_PER_CORE = 8
WRITERS = 4
SPIN = "while :; do :; done"
# Each rewrites one file, so the space that they take is bounded.
WRITE = 'while :; do dd if=/dev/zero of="$0" bs=1M count=256 conv=fsync status=none; done'


@contextlib.contextmanager
def hogs(folder):
    """Processes that take all the CPU and disk that they can get, at the nodes' own priority.

    Linux may share the CPU among sessions, so each has one of its own, as a node does.
    """
    commands = [[SPIN]] * (SPINNERS_PER_CORE * len(os.sched_getaffinity(0)))
    commands += [[WRITE, folder / f"hog-{number}"] for number in range(WRITERS)]
    # `timeout` passes a signal on to its whole group, and ends them if this process does not.
    shell = ["timeout", str(4 * SECONDS), "sh", "-c"]
    started = [subprocess.Popen([*shell, *words], start_new_session=True) for words in commands]
    try:
        yield
        assert all(hog.poll() is None for hog in started), "the load ended early"
    finally:
        for hog in started:
            hog.terminate()
        for hog in started:
            hog.wait()


@pytest.mark.large
def test_saturating_cpu_and_disk_causes_no_failover(lab, cluster, mirrored, warren):
    def roles():
        return cluster.placement(mirrored), status(cluster[0])["leader"], count_downs(cluster)

    before = roles()
    flat_out = "--queue-type quorum --queues 4 --publishers 4 --size 16KiB --confirm 500"
    with Traffic(cluster, mirrored) as traffic, Load(warren, cluster[1], flat_out) as load:
        with hogs(lab.folder):
            time.sleep(SECONDS)
        report = load.finish()
        traffic.finish()
    assert roles() == before
    assert report["total"]["nacked"] == 0
    print(f"\nLongest gap in confirms: {report['confirm_gap_max_us'] / 1e6:.2f} s")
