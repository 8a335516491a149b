"""One broker process, with its host and its home folder."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pika

from .control import Control, run_command
from .endpoint import PASSWORD, USER, Endpoint
from .network import Host
from .waiting import PATIENCE_SECONDS, eventually

_ALARMING = re.compile(rb"^.*(\w+Sanitizer|runtime error:|broken invariant).*$", re.MULTILINE)
_INHERITED = ("PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS")
# Without these, every idle Erlang scheduler spins.
_ERLANG_FLAGS = "+sbwt none +sbwtdcpu none +sbwtdio none"
# RabbitMQ otherwise looks for consumers that have timed out only once a minute.
_RABBIT_FLAGS = "-rabbit channel_tick_interval 500"


def _environment(home: Path) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        "HOME": str(home),
        "TMPDIR": str(home),
        "WARREN_RUN_DIR": str(home / "run"),
        "LANG": "C.UTF-8",
        "RABBITMQ_CONF_ENV_FILE": str(home / "rabbitmq-env.conf"),
        "RABBITMQ_CONFIG_FILE": str(home / "rabbitmq.conf"),
        "RABBITMQ_CONFIG_FILES": str(home / "conf.d"),
        "RABBITMQ_ADVANCED_CONFIG_FILE": str(home / "advanced.config"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(home / "enabled_plugins"),
        "RABBITMQ_MNESIA_BASE": str(home / "data"),
        "RABBITMQ_LOG_BASE": str(home / "log"),
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"{_ERLANG_FLAGS} {_RABBIT_FLAGS}",
        "RABBITMQ_CTL_ERL_ARGS": _ERLANG_FLAGS,
    }


class Node:
    """Made by a Lab. Change `env`, `config_file` or the cookie at will before a start."""

    http_port = 15672
    metrics_port = 15692

    def __init__(self, sbin: Path, host: Host, home: Path, env: Mapping[str, str]) -> None:
        self.name = f"rabbit@{host.name}"
        self.host = host
        self.endpoint = Endpoint(host.address)
        self.home = home
        self.data = home / "data"
        self.config_file = home / "rabbitmq.conf"
        self.env = {**_environment(home), **env}
        self.ctl = Control([*host.enter, str(sbin / "rabbitmqctl")], self.env)
        self.server_command = [*host.enter, str(sbin / "rabbitmq-server")]
        self.launcher: list[str] = []  # A command that runs the server in its own place.
        self.paused = False
        self._sbin = sbin
        self._console = home / "console.log"
        self._console_bytes_checked = 0
        self._process: subprocess.Popen[bytes] | None = None  # None once its exit is accounted for.
        home.mkdir(mode=0o700)
        self._console.touch()

    def __repr__(self) -> str:
        return self.name

    def set_cookie(self, cookie: str) -> None:
        file = self.home / ".erlang.cookie"
        file.unlink(missing_ok=True)
        file.write_text(cookie)
        file.chmod(0o400)

    # Life cycle

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        assert self._process, f"{self} is not running"
        return self._process.pid

    def launch(self, *flags: str) -> None:
        """Starts the process without waiting for it to serve."""
        assert self._process is None, f"{self} was launched already"
        with open(self._console, "ab") as console:
            self._process = subprocess.Popen(
                [*self.launcher, *self.server_command, *flags],
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )

    def await_serving(self) -> None:
        eventually(lambda: self.endpoint.is_open() or not self.running, 2 * PATIENCE_SECONDS)
        assert self.running, f"{self} exited instead of serving"
        self.ctl("await_startup")

    def start(self) -> None:
        self.launch()
        self.await_serving()

    def send_signal(self, number: int) -> None:
        os.killpg(self.pid, number)

    def await_exit(self) -> int:
        """Returns the exit status. An exit that is not awaited fails the test."""
        assert self._process, f"{self} is not running"
        status = self._process.wait(PATIENCE_SECONDS)
        self._process, self.paused = None, False
        # RabbitMQ's process is a script, whose child may hold the port a moment longer.
        with self.host.entered():
            eventually(lambda: not self.endpoint.is_open())
        return status

    def stop(self) -> None:
        """Stops cleanly, as a service manager does."""
        os.kill(self.pid, signal.SIGTERM)
        status = self.await_exit()
        assert status == 0, f"{self} stopped with status {status}"

    def kill(self) -> None:
        assert self.running, f"{self} is not running"
        self.send_signal(signal.SIGKILL)
        self.await_exit()

    def restart(self) -> None:
        self.stop()
        self.start()

    def pause(self) -> None:
        """Returns once every thread has stopped, which the signal alone does not wait for."""
        self.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        self.paused = True

    def resume(self) -> None:
        self.send_signal(signal.SIGCONT)
        self.paused = False

    def discard(self) -> None:
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                self.send_signal(signal.SIGKILL)
            self._process.wait()
            self._process = None

    # Operating

    def run(
        self, *words: str, program: str = "rabbitmqctl", stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Runs a program of the sbin folder on the node's host. Unlike `ctl`, it may fail."""
        return run_command([*self.host.enter, str(self._sbin / program), *words], self.env, stdin)

    def join(self, member: "Node", *flags: str) -> None:
        self.ctl("stop_app")
        self.ctl("join_cluster", *flags, member.name)
        self.ctl("start_app")

    def add_administrator(self) -> None:
        self.ctl("add_user", USER, PASSWORD)
        self.ctl("set_user_tags", USER, "administrator")
        self.ctl.permit_all(USER)

    def connect(
        self, vhost: str = "/", user: str = USER, password: str = PASSWORD, **options: Any
    ) -> pika.BlockingConnection:
        endpoint = replace(self.endpoint, vhost=vhost, user=user, password=password)
        return pika.BlockingConnection(endpoint.parameters(**options))

    # Watching

    def log(self) -> str:
        """All that the node has printed, over all its starts."""
        return self._console.read_text(errors="replace")

    def take_problems(self) -> list[str]:
        """What has gone wrong with the process since the last call."""
        problems = []
        if self._process and self._process.poll() is not None:
            problems.append(f"{self} exited unexpectedly with status {self._process.returncode}")
            self._process = None
        with open(self._console, "rb") as console:
            console.seek(self._console_bytes_checked)
            if alarm := _ALARMING.search(console.read()):
                problems.append(f"{self} printed: {alarm[0].decode(errors='replace')}")
            self._console_bytes_checked = console.tell()
        return problems
