"""Hosts on a private network: each is a network namespace with a name and an address."""

import contextlib
import ctypes
import itertools
import json
import os
import signal
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from .isolation import add_host_name

_CLONE_NEWNET = 0x40000000
_serials = itertools.count()


def _run(*command: str, script: str = "") -> str:
    done = subprocess.run(command, input=script, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)}: {done.stderr}")
    return done.stdout


def _join_network(namespace_fd: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(namespace_fd, _CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "setns")


class Network:
    """A bridge with its own subnet. Tests reach the hosts from the bridge's own address."""

    def __init__(self) -> None:
        worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
        serial = next(_serials)
        self.name = f"lab{worker}-{serial}"
        self.subnet = f"10.{worker}.{serial % 256}"
        self._hosts: list[Host] = []
        script = f"""link add name {self.name} type bridge
            address add {self.subnet}.254/24 dev {self.name}
            link set dev {self.name} address 02:00:00:00:00:fe up"""
        _run("ip", "-batch", "-", script=script)

    def add_host(self) -> "Host":
        self._hosts.append(Host(self, len(self._hosts) + 1))
        return self._hosts[-1]

    def close(self) -> None:
        for host in self._hosts:
            host.close()
        _run("ip", "link", "delete", "dev", self.name)


class Host:
    def __init__(self, network: Network, number: int) -> None:
        self.name = f"{network.name}-{chr(ord('a') + number - 1)}"
        self.address = f"{network.subnet}.{number}"
        self._network_file = Path("/run/netns", self.name)
        self._name_file = Path("/run", f"{self.name}.uts")
        # Put before a command, this runs it on the host under the same process id.
        self.enter = ["nsenter", f"--net={self._network_file}", f"--uts={self._name_file}"]

        add_host_name(self.name, self.address)
        self._name_file.touch()
        _run("unshare", f"--uts={self._name_file}", "hostname", self.name)
        outside = f"""netns add {self.name}
            link add name {self.name} type veth peer name eth0 netns {self.name}
            link set dev {self.name} master {network.name} up"""
        _run("ip", "-batch", "-", script=outside)
        inside = f"""address add {self.address}/24 dev eth0
            link set dev eth0 up
            link set dev lo up"""
        _run(*self.enter, "ip", "-batch", "-", script=inside)

    def run(self, *command: str) -> str:
        return _run(*self.enter, *command)

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Sockets that this thread opens meanwhile belong to the host, loopback included."""
        with open("/proc/thread-self/ns/net") as ours, open(self._network_file) as theirs:
            _join_network(theirs.fileno())
            try:
                yield
            finally:
                _join_network(ours.fileno())

    def ignore(self, others: Iterable["Host"], port: int | None = None) -> None:
        """Drops what arrives from `others`, at any port or at this one. They get no error."""
        addresses = ", ".join(other.address for other in others)
        only = f"tcp dport {port}" if port else ""
        rules = f"""add table ip faults
            add chain ip faults arriving {{ type filter hook input priority 0; }}
            add rule ip faults arriving ip saddr {{ {addresses} }} {only} drop"""
        _run(*self.enter, "nft", "--file", "-", script=rules + "\n")

    def ignore_nobody(self) -> None:
        self.run("nft", "flush", "ruleset")

    def reset_connections(self, others: Iterable["Host"]) -> None:
        """Ends every TCP connection with `others`, as a firewall does that has forgotten them."""
        match = " or ".join(f"dst {other.address}" for other in others)
        ended = self.run("ss", "--kill", "--tcp", "--no-header", "state", "established", match)
        assert ended, f"{self.name} reset nothing: does the kernel lack CONFIG_INET_DIAG_DESTROY?"

    def bytes_received(self) -> int:
        [link] = json.loads(self.run("ip", "-json", "-statistics", "link", "show", "eth0"))
        return int(link["stats64"]["rx"]["bytes"])

    def close(self) -> None:
        """Also ends daemons that were started on the host, such as Erlang's port mapper."""
        for pid in _run("ip", "netns", "pids", self.name).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        _run("ip", "netns", "delete", self.name)
