"""`warren perf` in the background, for load that Python is too slow to make or to time."""

import json
import signal
import subprocess
from pathlib import Path
from typing import Any, Self

from harness import PATIENCE_SECONDS, Node

_UNTIL_STOPPED_SECONDS = 3600


class Load:
    """A context manager that returns once persistent messages have flowed for a second."""

    def __init__(self, warren: Path | str, node: Node, options: str) -> None:
        command = [str(warren), "perf", "--uri", node.endpoint.url, "--json", "--persistent"]
        command += ["--duration", str(_UNTIL_STOPPED_SECONDS), "--patience", str(PATIENCE_SECONDS)]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [*command, *options.split()], stdout=pipe, stderr=pipe, text=True
        )

    def __enter__(self) -> Self:
        assert self._process.stderr
        self._first_line = self._process.stderr.readline()
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    def finish(self) -> Any:
        """Awaits the last confirms and deliveries. Returns the report, whose checks must pass."""
        self._process.send_signal(signal.SIGINT)
        output, errors = self._process.communicate(timeout=4 * PATIENCE_SECONDS)
        said = (self._first_line + errors)[-500:]
        assert self._process.returncode == 0, f"warren perf failed: {output}{said}"
        return json.loads(output)
