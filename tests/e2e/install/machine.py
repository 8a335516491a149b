"""Copies of this machine's files, in which packages are installed and nodes run."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pika

from harness import Cluster, Node, becomes
from harness.control import Control, run_command

REPOSITORY = Path(__file__).resolve().parents[3]
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def succeed(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout + done.stderr


class Machine:
    """An overlay on `image` or the real root, without the checkout. It ends with the test run."""

    def __init__(self, image: "Machine | None" = None) -> None:
        folder = Path(tempfile.mkdtemp(dir="/run"))
        folder.chmod(0o755)
        self.root, self._changes, work = folder / "root", folder / "changes", folder / "work"
        for each in (self.root, self._changes, work):
            each.mkdir()
        below = f"{image._changes}:/" if image else "/"
        options = f"lowerdir={below},upperdir={self._changes},workdir={work}"
        succeed("mount", "-t", "overlay", "-o", options, "none", self.root)
        for kernels in ("/dev", "/proc"):
            succeed("mount", "--rbind", kernels, self.path(kernels))
        if self.path(REPOSITORY).exists():
            succeed("mount", "-t", "tmpfs", "none", self.path(REPOSITORY))
        self.write("/etc/resolv.conf", "")

    def path(self, inside: str | Path) -> Path:
        return self.root / str(inside).lstrip("/")

    def write(self, inside: str, text: str) -> None:
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).unlink(missing_ok=True)
        self.path(inside).write_text(text)

    def enter(self, user: str = "root") -> list[str]:
        """Put before a command, this runs it here."""
        return ["/usr/sbin/chroot", f"--userspec={user}", str(self.root)]

    def run(self, *command: str, user: str = "root") -> str:
        return succeed(*self.enter(user), *command, env={"PATH": PATH, "HOME": "/root"})

    def attempt(self, *command: str, user: str = "root") -> subprocess.CompletedProcess[str]:
        return run_command([*self.enter(user), *command], {"PATH": PATH})

    def dpkg(self, *words: str) -> str:
        """Without triggers, since indexing the manual pages takes seconds."""
        return self.run("dpkg", "--no-triggers", *words)

    def install(self, package: Path) -> str:
        self.path(package.name).write_bytes(package.read_bytes())
        return self.dpkg("--install", f"/{package.name}")

    def host(
        self, node: Node, user: str, server: list[str], operator: str, env: Mapping[str, str]
    ) -> None:
        """From now on `node` runs here as `user`, and its commands as `operator`."""
        node.env = {"PATH": PATH, **env}
        node.server_command = [*node.host.enter, *self.enter(user), *server]
        node.ctl = Control([*node.host.enter, *self.enter(operator), "warren", "ctl"], node.env)


def user_id_of(pid: int) -> int:
    return os.stat(f"/proc/{pid}").st_uid


def publish_payments(cluster: Cluster, connection: pika.BlockingConnection) -> None:
    cluster.set_policy("mirror", ".*", {"ha-mode": "all"})
    channel = connection.channel()
    channel.confirm_delivery()
    channel.queue_declare("payments", durable=True)
    cluster.await_in_sync("payments")
    for number in range(20):
        channel.basic_publish("", "payments", b"%d" % number, pika.BasicProperties(delivery_mode=2))
    connection.close()


def expect_payments(connection: pika.BlockingConnection) -> None:
    channel = connection.channel()
    for number in range(20):
        becomes(lambda: channel.basic_get("payments")[2], b"%d" % number)
    connection.close()


def survive_a_failover(cluster: Cluster) -> None:
    cluster[0].add_administrator()
    publish_payments(cluster, cluster[0].connect())
    cluster.placement("payments").primary.kill()
    expect_payments(cluster.healthy()[0].connect())
