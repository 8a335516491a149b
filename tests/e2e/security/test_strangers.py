"""What the peer port gives to those who lack the cookie, and what they cost."""

import contextlib
import os
import socket
import ssl

import psutil
import pytest

from harness import PATIENCE_SECONDS, eventually

PEER_PORT = 25672
HANDSHAKES_MAX = 256
# A frame that holds an admin hello, as docs/peer-protocol.md spells it.
CLEAR_HELLO = bytes([2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1])
# A TLS record that starts a ClientHello of 128 KiB, the rest of which never comes.
ENDLESS_HELLO = b"\x16\x03\x01\x40\x00" + b"\x01\x02\x00\x00" + bytes(0x4000 - 4)


def call(node):
    return socket.create_connection((node.host.address, PEER_PORT), PATIENCE_SECONDS)


def heard_until_closed(stream):
    heard = b""
    with contextlib.suppress(ConnectionResetError):
        while piece := stream.recv(4096):
            heard += piece
    return heard


def test_a_caller_without_the_key_hears_only_an_alert(node):
    with call(node) as stream:
        stream.sendall(CLEAR_HELLO)
        assert heard_until_closed(stream)[:1] in (b"", b"\x15")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with call(node) as stream, pytest.raises(ssl.SSLError, match="ALERT"):
        context.wrap_socket(stream)


def test_a_crowd_costs_bounded_descriptors_time_and_log_lines(node):
    process = psutil.Process(node.pid)
    descriptors, lines = process.num_fds(), len(node.log().splitlines())
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            with call(node) as stream:
                stream.sendall(os.urandom(100))
        crowd = []
        for _ in range(3 * HANDSHAKES_MAX):
            crowd.append(stack.enter_context(call(node)))
            crowd[-1].sendall(ENDLESS_HELLO)
        node.ctl("ping")
        # One turn of the loop accepts 64 before it closes those that gave way.
        assert process.num_fds() <= descriptors + HANDSHAKES_MAX + 64
        assert [heard_until_closed(stream) for stream in crowd] == [b""] * len(crowd)
    eventually(lambda: process.num_fds() <= descriptors)
    assert len(node.log().splitlines()) - lines <= 3


@pytest.mark.parametrize("mode", [0o440, 0o404, 0o420], ids=oct)
def test_a_cookie_that_others_can_use_stops_the_node_and_the_command_line(lab, mode):
    node = lab.add_node()
    (node.home / ".erlang.cookie").chmod(mode)
    node.launch()
    assert node.await_exit() != 0
    assert "chmod 400" in node.log()
    assert "chmod 400" in node.run("status").stderr


def test_a_short_cookie_is_warned_of(lab):
    node = lab.add_node()
    node.set_cookie("hunter2")
    node.start()
    assert "short enough to be guessed" in node.log()
    assert "hunter2" not in node.log()
