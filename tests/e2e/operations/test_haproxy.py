"""The shipped haproxy.cfg, in Debian's HAProxy, with its times scaled down."""

import contextlib
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pika
import pytest

from harness import Cluster, Endpoint, Lab, becomes, eventually

SHIPPED = Path(__file__).parents[3] / "packaging/haproxy.cfg"
WITH_PROXY_PROTOCOL = "proxy_protocol = true\n"


@contextlib.contextmanager
def haproxy(lab: Lab, cluster: Cluster, header: str) -> Iterator[Endpoint]:
    """`header` takes the place of the options that send the PROXY header."""
    config = SHIPPED.read_text()
    changes = {
        "send-proxy-v2 check-send-proxy": header,
        " 1m\n": " 2s\n",
        "inter 1s": "inter 50ms",
        "maxconn 10000": "maxconn 100\n    nbthread 1",
        **{f" node{n}:": f" {node.host.address}:" for n, node in enumerate(cluster, 1)},
    }
    for old, new in changes.items():
        assert old in config
        config = config.replace(old, new)
    balancer = lab.add_node()  # Only its host is used.
    balancer.config_file.write_text(config)
    command = [
        *balancer.host.enter,
        "/usr/sbin/haproxy",
        "-db",
        "-q",
        "-f",
        str(balancer.config_file),
    ]
    with subprocess.Popen(command) as process:
        try:
            eventually(balancer.endpoint.is_open)
            yield balancer.endpoint
        finally:
            process.kill()


def connect(endpoint: Endpoint, **options) -> pika.BlockingConnection:
    return pika.BlockingConnection(endpoint.parameters(**options))


def test_idle_clients_outlive_the_time_outs_and_checks_leave_no_trace(lab: Lab) -> None:
    cluster = lab.start_cluster(config=WITH_PROXY_PROTOCOL)
    logs_before = [node.log() for node in cluster]
    with haproxy(lab, cluster, "send-proxy-v2 check-send-proxy") as proxy:
        silent, beating = connect(proxy), connect(proxy, heartbeat=1)
        beating.sleep(3)
        beating.channel()
        with pytest.raises(pika.exceptions.StreamLostError):
            silent.channel()
        clients = "authenticated and granted", "hung up without closing"
        for node, before in zip(cluster, logs_before):
            about_connections = [
                line for line in node.log()[len(before) :].splitlines() if "connection" in line
            ]
            assert all(any(news in line for news in clients) for line in about_connections)


@pytest.mark.parametrize("header", ["send-proxy", "send-proxy-v2"])
def test_the_proxy_protocol_shows_the_real_client(lab: Lab, header: str) -> None:
    cluster = lab.start_cluster(config=WITH_PROXY_PROTOCOL)
    with haproxy(lab, cluster, header) as proxy, connect(proxy) as connection:
        host, port = connection._impl._transport._sock.getsockname()
        assert cluster.ctl.table("list_connections", "peer_host,peer_port,host") == [
            [host, str(port), proxy.host]
        ]
        guest = replace(proxy, user="guest", password="guest")
        with pytest.raises(pika.exceptions.ProbableAuthenticationError):
            connect(guest)
        with lab.nodes[-1].host.entered():
            connect(replace(guest, host="127.0.0.1")).close()
    with pytest.raises(pika.exceptions.AMQPConnectionError):
        cluster[0].connect()
    assert "sent no PROXY header" in cluster[0].log()


def test_a_client_whose_node_dies_gets_another_and_loses_nothing(
    cluster: Cluster, lab: Lab
) -> None:
    cluster.set_policy("ha", ".*", {"ha-mode": "all"})
    with haproxy(lab, cluster, "") as proxy:
        channel = connect(proxy).channel()
        channel.confirm_delivery()
        channel.queue_declare("orders", durable=True)
        channel.basic_publish("", "orders", b"paid", pika.BasicProperties(delivery_mode=2))
        cluster.await_in_sync("orders").primary.kill()
        with pytest.raises(pika.exceptions.AMQPConnectionError):
            channel.connection.sleep(60)
        channels = [connect(proxy).channel() for _ in cluster]
        becomes(lambda: channels[-1].basic_get("orders")[2], b"paid")
