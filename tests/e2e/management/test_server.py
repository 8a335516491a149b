"""The HTTP server itself: its protocol, limits, settings and ports."""

import contextlib
import http.client
import re
import shutil
import socket

import pytest

from harness import PATIENCE_SECONDS, Api, becomes, eventually
from harness.certificates import Certificates

from .conftest import start_with_api
from .helpers import message, payloads, publish

pytestmark = pytest.mark.warren_only("these limits and messages are Warren's")


def connect(api):
    return socket.create_connection((api.node.endpoint.host, api.port), PATIENCE_SECONDS)


def head(api, line, *headers):
    logins = [f"{name}: {value}" for name, value in api.login.items()]
    return "\r\n".join([f"{line} HTTP/1.1", *logins, *headers, "", ""]).encode()


def statuses(api, sent):
    """Of all that the server says before it closes the connection."""
    with connect(api) as stream:
        stream.sendall(sent)
        return [int(code) for code in re.findall(rb"HTTP/1.1 (\d+)", stream.makefile("rb").read())]


def test_the_api_lists_its_routes(api):
    assert {"method": "GET", "path": "/api/nodes", "who": "monitoring"} in api.get("/api")


@pytest.mark.threads
def test_pipelined_and_chunked_requests_are_answered_in_order(api, vhost):
    path = f"/api/exchanges/{vhost}/x"
    sent = head(api, f"HEAD {path}")
    sent += head(api, f"PUT {path}", "Transfer-Encoding: chunked", "Expect: 100-continue")
    sent += b'8\r\n{"type":\r\n8\r\n"topic"}\r\n0\r\n\r\n'
    sent += head(api, f"GET {path}", "Connection: close")
    assert statuses(api, sent) == [404, 100, 201, 200]
    assert api.get(path)["type"] == "topic"


def test_what_is_too_large_or_malformed_is_refused_before_it_has_all_come(api):
    upload = "POST /api/definitions"
    assert statuses(api, head(api, upload, f"Content-Length: {(32 << 20) + 1}")) == [413]
    assert statuses(
        Api(api.node, None), head(Api(api.node, None), upload, "Content-Length: 99999")
    ) == [401]
    assert statuses(api, b"GET /api HTTP/1.1\r\nX: " + b"x" * 40_000) == [431]
    assert statuses(api, head(api, upload, "Transfer-Encoding: chunked") + b"0" * 40_000) == [431]
    assert statuses(api, head(api, upload, "Transfer-Encoding: gzip")) == [400]
    assert statuses(api, b"AMQP\0\0\x09\x01\r\n\r\n") == [400]
    assert api.status("GET", "exchanges/%zz") == 400
    assert api.status("PUT", "queues/%2F/q", {"arguments": {"a": [0] * 100_000}}) == 413
    assert api.status("PUT", "queues/%2F/q", {"arguments": {"a": "a" * (1 << 20)}}) == 413
    assert b"too deep" in api.call("PUT", "queues/%2F/q", b'{"a":' + b"[" * 9999).body


def test_columns_reach_into_objects(api, vhost):
    api.put(f"exchanges/{vhost}/x", {"arguments": {"a": 1, "b": 2}})
    assert api.get(f"exchanges/{vhost}?name=X&columns=arguments.a") == [{"arguments": {"a": 1}}]


def test_a_name_that_is_not_utf8_leaves_the_json_valid(api, vhost):
    api.put(f"exchanges/{vhost}/a%FFb", {"type": "direct"})
    assert api.get(f"exchanges/{vhost}/a%FFb")["name"] == "a\ufffdb"


def test_connections_and_large_bodies_are_limited_and_leave_no_log_line(lab):
    api = Api(start_with_api(lab, "management.tcp.request_timeout = 600000"))
    logged = api.node.log()
    large = head(
        api, "POST /api/definitions", f"Content-Length: {32 << 20}", "Expect: 100-continue"
    )
    with contextlib.ExitStack() as stack:
        streams = [stack.enter_context(connect(api)) for _ in range(512)]
        assert statuses(api, b"") == [503]
        for stream, status in zip(streams, [100, 100, 100, 100, 503]):
            stream.sendall(large)
            assert int(stream.recv(12)[9:]) == status
    becomes(lambda: statuses(api, head(api, "GET /api/whoami", "Connection: close")), [200])
    assert api.node.log() == logged


def test_settings_move_the_api_and_shorten_its_patience(lab):
    config = """
        management.tcp.port = 8080
        management.path_prefix = /broker/
        management.tcp.request_timeout = 1000
        management.cors.allow_origins.1 = https://tools.example.test
    """
    api = Api(lab.start_node(config), port=8080)
    assert not api.node.endpoint.at(15672).is_open()
    assert api.status("GET", "/api/whoami") == 404
    assert api.call("GET", "/broker").headers["Location"] == "/broker/"
    origin = {"Origin": "https://tools.example.test"}
    for method in ("OPTIONS", "GET"):
        response = api.call(method, "/broker/api/whoami", headers=origin)
        assert response.status == 200
        assert response.headers["Access-Control-Allow-Origin"] == origin["Origin"]
    assert statuses(api, b"GET /broker/api/who") == [408]


def test_https_demands_a_client_certificate_and_takes_new_files(lab, tmp_path):
    certificates = Certificates(tmp_path)
    certificates.issue("ca", "/CN=authority")
    for name in ("server", "renewed", "client"):
        certificates.issue(name, f"/CN={name}", "ca")
    config = "management.ssl.port = 15671\nmanagement.ssl.fail_if_no_peer_cert = true\n"
    node = lab.start_node(certificates.config() + config)

    def ask(path, client="client"):
        context = certificates.context(client)
        connection = http.client.HTTPSConnection(node.endpoint.host, 15671, context=context)
        with contextlib.closing(connection):
            connection.request("GET", f"/api/{path}", headers=Api(node).login)
            name = connection.sock.getpeercert()["subject"][0][0][1]
            return connection.getresponse().status, name

    assert not node.endpoint.at(15672).is_open()
    assert ask("health/checks/certificate-expiration/1/weeks") == (200, "server")
    assert ask("health/checks/certificate-expiration/1/years")[0] == 503
    with pytest.raises(OSError):
        ask("whoami", client=None)
    for ending in ("key", "pem"):
        shutil.copy(tmp_path / f"renewed.{ending}", tmp_path / f"server.{ending}")
    becomes(lambda: ask("whoami"), (200, "renewed"))


def test_rabbitmq_plugins_opens_and_closes_the_port_of_a_running_node(lab):
    node = lab.start_node(plugins=[])
    port = node.endpoint.at(node.http_port)
    assert not port.is_open()
    assert node.run("enable", "rabbitmq_management", program="rabbitmq-plugins").returncode == 0
    assert Api(node).get("health/checks/protocol-listener/http")["status"] == "ok"
    assert node.run("disable", "rabbitmq_management", program="rabbitmq-plugins").returncode == 0
    assert not port.is_open()


def test_a_taken_port_stops_the_boot_only_if_it_was_asked_for(lab):
    node = lab.add_node()
    with node.host.entered():
        squatter = socket.create_server(("", node.http_port))
    with squatter:
        node.start()
        assert "goes on without rabbitmq_management" in node.log()
        node.stop()
        node.config_file.write_text(f"management.tcp.port = {node.http_port}")
        node.launch()
        assert node.await_exit() != 0 and "management.tcp.port: cannot listen" in node.log()


def test_an_alarm_fails_the_health_check_and_refuses_publishes(node):
    api = Api(node)
    node.ctl("set_vm_memory_high_watermark", "0")
    becomes(lambda: api.status("GET", "health/checks/alarms"), 503)
    becomes(lambda: api.status("POST", "exchanges/%2F/amq.default/publish", message("q")), 503)


def test_a_routed_message_survives_its_primary_and_a_lone_node_answers_503(cluster):
    first, second, third = (Api(node) for node in cluster)
    cluster.set_policy("mirror", ".*", {"ha-mode": "all"})
    first.put("queues/%2F/q", {"node": second.node.name, "durable": True})
    assert cluster.await_in_sync("q").primary is second.node
    assert first.status("POST", "queues/%2F/q/actions", {"action": "sync"}) == 204
    assert first.status("POST", "rebalance/queues") == 204
    assert publish(second, "%2F", "q", "kept", delivery_mode=2)
    second.node.kill()
    assert payloads(third, "%2F", "q") == ["kept"]
    third.node.kill()
    eventually(lambda: first.status("GET", "whoami") == 503)
    assert first.status("GET", "exchanges/%2F/missing") == 503
