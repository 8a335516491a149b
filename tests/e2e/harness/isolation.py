"""Moves a whole test run into private namespaces, so that nothing gets in, out, or left behind."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

_SCRATCH_VARIABLE = "WARREN_E2E_SCRATCH"

# The shell stays as process 1 to reap orphans. When it ends, the kernel ends all the others.
_INIT = f"""
set -e
mount -t tmpfs none /run
mount --bind "${_SCRATCH_VARIABLE}/hosts" /etc/hosts
# A node that has no cookie of its own would take the machine's.
[ ! -d /var/lib/rabbitmq ] || mount -t tmpfs none /var/lib/rabbitmq
ip link set lo up
"$@"
exit
"""


def is_isolated() -> bool:
    return _SCRATCH_VARIABLE in os.environ


def outer_environment() -> dict[str, str]:
    """For a command that is to isolate itself, apart from this run."""
    return {name: value for name, value in os.environ.items() if name != _SCRATCH_VARIABLE}


def scratch_folder() -> Path:
    """A folder that is removed when the run ends."""
    return Path(os.environ[_SCRATCH_VARIABLE])


def add_host_name(name: str, address: str) -> None:
    with open(scratch_folder() / "hosts", "a") as hosts:
        hosts.write(f"{address} {name}\n")


def run_isolated(command: Sequence[str]) -> int:
    """Runs `command` in new network, mount and process namespaces, and returns its exit status."""
    unshare = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    # Ctrl-C reaches the command too, which reports and ends by itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="warren-e2e-", ignore_cleanup_errors=True) as scratch:
        Path(scratch, "hosts").write_text(f"127.0.0.1 localhost {os.uname().nodename}\n")
        return subprocess.call(
            ["setpriv", "--pdeathsig", "KILL", *unshare, "bash", "-c", _INIT, "init", *command],
            env={
                **os.environ,
                _SCRATCH_VARIABLE: scratch,
                "TMPDIR": scratch,
                "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin",
            },
        )
