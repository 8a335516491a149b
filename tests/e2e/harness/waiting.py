"""Waiting for conditions instead of sleeping."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failing test waits this long, so it can be generous to a loaded machine.
PATIENCE_SECONDS = 60.0


def eventually(probe: Callable[[], T | None], seconds: float = PATIENCE_SECONDS) -> T:
    """Returns the first true result of `probe`. An AssertionError counts as "not yet"."""
    deadline = time.monotonic() + seconds
    pause = 0.005
    while True:
        try:
            result = probe()
            if result:
                return result
            last = AssertionError(f"the last result was {result!r}")
        except AssertionError as failure:
            last = failure
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up after {seconds:g} s: {last}") from last
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)


def becomes(read: Callable[[], T], wanted: T, seconds: float = PATIENCE_SECONDS) -> None:
    """Waits until `read` returns `wanted`."""

    def matches() -> bool:
        found = read()
        assert found == wanted, f"wanted {wanted!r}, found {found!r}"
        return True

    eventually(matches, seconds)
