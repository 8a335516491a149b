"""What the commands share: their namespaces, their labs and their exit status."""

import argparse
import math
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from harness import Lab
from harness.isolation import is_isolated, run_isolated

BUILD = Path(__file__).resolve().parents[3] / "build"
WARREN_SBIN = BUILD / "release/sbin"


def sbin_folder(text: str) -> Path:
    if not Path(text, "rabbitmq-server").exists():
        raise argparse.ArgumentTypeError(f"no rabbitmq-server in {text}")
    return Path(text).absolute()


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def seconds(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds")
    return float(text)


def open_lab(sbin: Path, shards: int | None = None) -> Lab:
    # A RabbitMQ that is not the system's keeps its Erlang beside its commands.
    env = {"PATH": f"{sbin}:{os.environ['PATH']}"}
    return Lab(sbin, env | ({"WARREN_SHARDS": str(shards)} if shards else {}))


def spread(values: list[float]) -> str:
    """Two cells of a table: the median and the greatest."""
    return f"{statistics.median(values):.3f} | {max(values):.3f}" if values else "|"


def say(text: str) -> None:
    print(text, file=sys.stderr)


def run(job: Callable[[], bool]) -> int:
    """Starts this program again in private namespaces, where it does the job."""
    if not is_isolated():
        return run_isolated([sys.executable, *sys.argv])
    try:
        return 0 if job() else 1
    except (AssertionError, OSError, RuntimeError, subprocess.SubprocessError) as error:
        say(f"{Path(sys.argv[0]).name}: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
