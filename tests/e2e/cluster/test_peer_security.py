"""The cookie keeps strangers out of a cluster and hides what its nodes say."""

import socket
import struct
from collections import defaultdict

from harness import eventually

from .queues import drain, fill

AMQP_PORT, PEER_PORT = 5672, 25672
ALL_PROTOCOLS = 0x0003
IPV4 = 0x0800


def tcp_payloads(tap):
    """Empties a packet socket, and returns what it saw by the lower port of each connection."""
    payloads = defaultdict(bytes)
    while True:
        try:
            packet, (_, protocol, *_) = tap.recvfrom(1 << 17, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return payloads
        if protocol == IPV4 and packet[9] == socket.IPPROTO_TCP:
            segment = packet[4 * (packet[0] & 0xF) :]
            payloads[min(struct.unpack_from("!HH", segment))] += segment[4 * (segment[12] >> 4) :]


def test_message_text_crosses_the_peer_port_only_encrypted(cluster, mirrored):
    secret = b"card 4111-1111-1111-1111 "
    body = secret * 400
    primary = cluster.placement(mirrored).primary
    with primary.host.entered():
        tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ALL_PROTOCOLS))
    with tap:
        fill(primary, mirrored, [body])
        seen = tcp_payloads(tap)

    assert secret in seen[AMQP_PORT], "the tap does not work"
    assert len(seen[PEER_PORT]) > 2 * len(body), "the copies were not seen on their way"
    assert secret not in seen[PEER_PORT]
    assert mirrored.encode() not in seen[PEER_PORT]
    assert drain(cluster.others(primary)[0], mirrored) == [body]


def test_another_cookie_can_neither_join_nor_command(lab, node):
    stranger = lab.add_node()
    stranger.set_cookie("another-cookie-altogether")
    stranger.start()
    stranger.ctl("stop_app")

    for words in (["join_cluster", node.name], ["-n", node.name, "add_user", "eve", "password"]):
        refused = stranger.run(*words)
        assert refused.returncode != 0
        assert "cookie" in refused.stdout + refused.stderr
    eventually(lambda: "different cookies" in node.log())
    assert "eve" not in [name for name, *_ in node.ctl.table("list_users")]
    assert stranger.name not in node.ctl("cluster_status")
