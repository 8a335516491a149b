"""A broker's rabbitmqctl."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from .waiting import PATIENCE_SECONDS


def parse_version(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split("."))


def run_command(
    command: Sequence[str], env: Mapping[str, str] | None = None, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, env=env, input=stdin, capture_output=True, text=True, timeout=2 * PATIENCE_SECONDS
    )


class Control:
    """Call it with a command's words to get the output. The command must succeed."""

    def __init__(self, program: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self._program = program
        self._env = env

    def __call__(self, *words: str) -> str:
        done = run_command([*self._program, *words], self._env)
        assert done.returncode == 0, f"{words} gave {done.returncode}: {done.stdout}{done.stderr}"
        return done.stdout

    def json(self, *words: str) -> Any:
        return json.loads(self(*words, "--formatter", "json"))

    def table(self, *words: str) -> list[list[str]]:
        """The rows of a list_ command, as text."""
        return [line.split("\t") for line in self(*words, "--silent").splitlines()]

    def permit_all(self, user: str, vhost: str = "/") -> None:
        self("set_permissions", "-p", vhost, user, ".*", ".*", ".*")

    def set_policy(
        self, name: str, pattern: str, definition: Mapping[str, Any], *flags: str, vhost: str = "/"
    ) -> None:
        self("set_policy", "-p", vhost, *flags, name, pattern, json.dumps(definition))
