"""TLS on the AMQP port, and logins by certificate."""

import http.client
import shutil
import socket
import ssl
from collections.abc import Iterator

import pika
import pytest
from pika.credentials import ExternalCredentials
from pika.exceptions import AMQPConnectionError, ProbableAuthenticationError

from harness import PASSWORD, USER, Lab, Node, eventually
from harness.api import Api
from harness.certificates import TLS_PORT, Certificates
from limits.cap import is_cut_off_while_trickling

HTTPS_PORT = 15671
PLUGINS = ["rabbitmq_auth_mechanism_ssl"]
BILLING = r"EMAILADDRESS=b@example.test,CN=billing,O=Example\, Inc.,C=DE"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory: pytest.TempPathFactory) -> Certificates:
    made = Certificates(tmp_path_factory.mktemp("certificates"))
    made.issue("ca", "/CN=authority")
    made.issue("other-ca", "/CN=authority")
    made.issue("branch-ca", "/CN=intermediate", "ca")
    made.issue("server", "/CN=server", "ca")
    made.issue("stranger", "/CN=stranger", "ca")
    for name, authority in [("billing", "ca"), ("outsider", "other-ca"), ("branch", "branch-ca")]:
        made.issue(name, "/C=DE/O=Example, Inc./CN=billing/emailAddress=b@example.test", authority)
    with open(made.folder / "branch.pem", "a") as chain:
        chain.write((made.folder / "branch-ca.pem").read_text())
    return made


@pytest.fixture(scope="module")
def secure(make_lab, certificates: Certificates) -> Iterator[Node]:
    with make_lab() as lab:
        node = lab.start_node(certificates.config(), PLUGINS)
        node.ctl("add_user", BILLING, "unused")
        node.ctl("clear_password", BILLING)
        node.ctl.permit_all(BILLING)
        yield node


def connect(node: Node, context: ssl.SSLContext, external: bool = True) -> pika.BlockingConnection:
    credentials = ExternalCredentials() if external else pika.PlainCredentials(USER, PASSWORD)
    return pika.BlockingConnection(
        pika.ConnectionParameters(
            node.host.address, TLS_PORT, "/", credentials, ssl_options=pika.SSLOptions(context)
        )
    )


def server_name(node: Node, context: ssl.SSLContext, port: int = TLS_PORT) -> str:
    with context.wrap_socket(socket.create_connection((node.host.address, port))) as stream:
        return str((stream.getpeercert() or {})["subject"])


@pytest.mark.threads
def test_a_large_flow_arrives_unchanged(secure, certificates):
    bodies = [bytes([n % 251]) * size for n, size in enumerate([1, 16_384, 700, 300_000] * 50)]
    bodies.append(bytes(range(256)) * 30_000)
    with connect(secure, certificates.context(), external=False) as connection:
        channel = connection.channel()
        queue = channel.queue_declare("", exclusive=True).method.queue
        for body in bodies:
            channel.basic_publish("", queue, body)
        for body, (_, _, delivered) in zip(bodies, channel.consume(queue, auto_ack=True)):
            assert delivered == body


@pytest.mark.parametrize("version", ["TLSv1_2", "TLSv1_3"])
def test_external_logs_in_as_the_distinguished_name(secure, certificates, version):
    context = certificates.context("billing")
    context.maximum_version = ssl.TLSVersion[version]
    columns = ["user", "ssl", "ssl_protocol", "auth_mechanism"]
    expected = dict(zip(columns, [BILLING, True, version.lower().replace("_", "."), "EXTERNAL"]))
    with connect(secure, context):
        eventually(lambda: expected in secure.ctl.json("list_connections", *columns))


@pytest.mark.parametrize("client", [None, "stranger"])
def test_external_needs_the_certificate_of_a_known_user(secure, certificates, client):
    with pytest.raises(ProbableAuthenticationError, match="403.*mechanism EXTERNAL"):
        connect(secure, certificates.context(client))


def test_another_authoritys_certificate_fails_the_handshake(secure, certificates):
    with pytest.raises((AMQPConnectionError, ssl.SSLError), match="ALERT"):
        connect(secure, certificates.context("outsider"))


def test_the_tls_listener_is_reported(secure):
    assert (
        secure.run("check_protocol_listener", "amqps", program="rabbitmq-diagnostics").returncode
        == 0
    )


def test_a_chain_may_pass_through_an_intermediate(secure, certificates):
    with connect(secure, certificates.context("branch")) as connection:
        assert connection.is_open


def test_a_required_certificate_with_no_intermediate_and_a_common_name(lab: Lab, certificates):
    config = certificates.config().replace("no_peer_cert = false", "no_peer_cert = true")
    node = lab.start_node(
        config + "ssl_cert_login_from = common_name\nssl_options.depth = 0\n", PLUGINS
    )
    node.ctl("add_user", "billing", "unused")
    node.ctl.permit_all("billing")
    connect(node, certificates.context("billing")).close()
    for client in [None, "branch"]:
        with pytest.raises((AMQPConnectionError, ssl.SSLError), match="ALERT"):
            connect(node, certificates.context(client), external=False)


@pytest.mark.threads
def test_new_files_serve_new_connections_and_bad_ones_do_not(lab: Lab, certificates):
    certificates.issue("rotating", "/CN=first", "ca")
    node = lab.start_node(certificates.config("rotating"))
    context = certificates.context()
    with connect(node, context, external=False) as earlier:
        shutil.copy(certificates.folder / "stranger.pem", certificates.folder / "rotating.pem")
        eventually(lambda: "keeping the old TLS certificates" in node.log())
        assert "first" in server_name(node, context)

        certificates.issue("rotating", "/CN=second", "ca")
        eventually(lambda: "second" in server_name(node, context))
        earlier.channel().close()
    node.stop()


def https_status(connection: http.client.HTTPSConnection, headers: dict[str, str]) -> int:
    connection.request("GET", "/api/whoami", headers=headers)
    response = connection.getresponse()
    response.read()
    return response.status


def https(node: Node, context: ssl.SSLContext) -> http.client.HTTPSConnection:
    return http.client.HTTPSConnection(node.host.address, HTTPS_PORT, timeout=60, context=context)


@pytest.mark.parametrize("keys", ["ssl_options", "management.ssl"])
def test_https_takes_new_files_and_keeps_the_old_over_bad_ones(lab: Lab, certificates, keys):
    certificates.issue("web", "/CN=first", "ca")
    config = certificates.config("web").replace(f"listeners.ssl.default = {TLS_PORT}", "")
    node = lab.start_node(config.replace("ssl_options", keys) + "management.ssl.port = 15671\n")
    context = certificates.context()
    earlier = https(node, context)
    assert https_status(earlier, Api(node).login) == 200
    stream = earlier.sock

    key = certificates.folder / "web.key"
    key.write_bytes(key.read_bytes()[:100])
    eventually(lambda: "keeping the old TLS certificates" in node.log())
    assert "first" in server_name(node, context, HTTPS_PORT)

    certificates.issue("web", "/CN=second", "ca")
    eventually(lambda: "second" in server_name(node, context, HTTPS_PORT))
    assert https_status(earlier, Api(node).login) == 200 and earlier.sock is stream


def test_https_may_require_a_certificate_as_well_as_a_password(lab: Lab, certificates):
    config = certificates.config().replace("no_peer_cert = false", "no_peer_cert = true")
    node = lab.start_node(config + "management.ssl.port = 15671\n")
    assert https_status(https(node, certificates.context("billing")), Api(node).login) == 200
    assert https_status(https(node, certificates.context("billing")), {}) == 401
    for client in [None, "outsider"]:
        with pytest.raises((ssl.SSLError, ConnectionError)):
            https_status(https(node, certificates.context(client)), Api(node).login)
    with pytest.raises(ConnectionRefusedError):
        Api(node).get("whoami")


def test_a_proxys_header_comes_before_the_handshake(lab: Lab, certificates):
    node = lab.start_node(certificates.config() + "proxy_protocol = true\n")
    plain = socket.create_connection((node.host.address, TLS_PORT), timeout=30)
    plain.sendall(b"PROXY TCP4 192.0.2.7 192.0.2.1 40000 5671\r\n")
    with certificates.context().wrap_socket(plain) as stream:
        stream.sendall(b"SMTP\0\0\0\0")
        assert stream.recv(8) == b"AMQP\0\0\x09\x01"
    eventually(lambda: "192.0.2.7:40000" in node.log())


def test_a_byte_at_a_time_does_not_prolong_the_handshake(lab: Lab, certificates):
    node = lab.start_node(certificates.config() + "\nssl_handshake_timeout = 500", PLUGINS)
    long_hello = b"\x16\x03\x01\x10\x00" + bytes(4096)
    assert is_cut_off_while_trickling((node.host.address, TLS_PORT), long_hello)
    assert "handshake timeout" in node.log()


def test_a_missing_file_stops_the_boot(lab: Lab, certificates):
    node = lab.add_node(certificates.config("missing"))
    node.launch()
    assert node.await_exit() != 0
    assert f"cannot read {certificates.folder}/missing.pem" in node.log()
