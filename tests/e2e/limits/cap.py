"""Holds nodes to 256 MiB, and plays clients that strain them."""

import contextlib
import json
import re
import secrets
import select
import socket
import subprocess
from pathlib import Path

import pytest

from conformance.amqp import Connection
from harness import PATIENCE_SECONDS, eventually

KIB, MIB = 1 << 10, 1 << 20
CAP_BYTES = 256 * MIB


def memory_bytes(node, field):
    status = Path(f"/proc/{node.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * KIB


def bytes_read(node):
    """From files, whether or not they were in the page cache."""
    return int(re.search(r"rchar: (\d+)", Path(f"/proc/{node.pid}/io").read_text())[1])


def skip_if_sanitized(node):
    if re.search("lib[at]san", Path(f"/proc/{node.pid}/maps").read_text()):
        pytest.skip("a sanitizer's memory is not the node's")


def make_group():
    """A cgroup v1 with the cap, below this process's own. None where that is not allowed."""
    own = re.search(r"^\d+:memory:(.*)$", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    if not own:
        return None
    group = Path(f"/sys/fs/cgroup/memory{own[1]}/warren-{secrets.token_hex(4)}")
    try:
        group.mkdir()
    except OSError:
        return None
    (group / "memory.limit_in_bytes").write_text(str(CAP_BYTES))
    return group


def remove_group(group):
    def removed():
        with contextlib.suppress(OSError):
            group.rmdir()
        return not group.exists()

    eventually(removed)


@contextlib.contextmanager
def capped(node):
    """The kernel kills the node at the cap. Without a cgroup, only its peak is checked."""
    node.env.pop("WARREN_SHARDS", None)
    node.start()
    skip_if_sanitized(node)
    node.stop()
    group = make_group()
    if group:
        node.launcher = ["sh", "-c", 'echo 0 > "$0" && exec "$@"', str(group / "cgroup.procs")]
    else:
        node.config_file.write_text(f"total_memory_available_override_value = {CAP_BYTES}")
    try:
        node.start()
        yield node
        peak_bytes = memory_bytes(node, "VmHWM")
        print(
            f" [peak {peak_bytes // MIB} MiB, {node.log().count('memory alarm:')} alarms]", end=""
        )
        assert peak_bytes < CAP_BYTES
    finally:
        node.discard()
        if group:
            remove_group(group)


def start_perf(sbin, node, options):
    program = (sbin / "rabbitmq-server").resolve()
    words = [program, "perf", "--uri", node.endpoint.url, "--json", "--quiet", "--patience", "60"]
    return subprocess.Popen([*words, *options.split()], stdout=subprocess.PIPE, text=True)


def totals_of(process):
    output, _ = process.communicate()
    assert process.returncode == 0, output
    return json.loads(output)["total"]


def open_channel(node):
    return Connection(node.endpoint).open().channel()


def push(channels, data, repeats=1):
    """Sends to all at once, reading nothing, until the node has taken no more for a second."""
    view, total = memoryview(data), len(data) * repeats
    sent = {channel.connection.wire.socket: 0 for channel in channels}
    while unfinished := [each for each, count in sent.items() if count < total]:
        writable = select.select([], unfinished, [], 1)[1]
        if not writable:
            break
        for each in writable:
            sent[each] += each.send(view[sent[each] % len(data) :])
    return list(sent.values())


def is_cut_off_while_trickling(address, data):
    with socket.create_connection(address, PATIENCE_SECONDS) as stream:
        with contextlib.suppress(ConnectionError):
            for byte in data[:-1]:
                stream.send(bytes([byte]))
                if select.select([stream], [], [], 0.05)[0] and not stream.recv(MIB):
                    break
            else:
                return False
    return True


def hang_up(channels):
    for channel in channels:
        channel.connection.wire.hang_up()


def wire_bytes(frames):
    return b"".join(map(bytes, frames))
