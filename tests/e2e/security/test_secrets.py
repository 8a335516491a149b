"""Secrets stay out of logs and output, files stay private, and users' text stays text."""

import base64
import json
import os
import re
import stat
import subprocess
from dataclasses import replace

import pytest
from pika.spec import Connection as ConnectionMethods

from conformance.amqp import Connection, refused
from harness import USER, eventually
from harness.api import Api

# Every secret of these tests holds this.
MARKER = "S3CR3T"
HOSTILE = "a\n2030-01-01 00:00:00.000 [info] forged\r\x1b[2J\x07\x9b31m\u2028\u202e"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u202e]")
REPORTS = ["status", "cluster_status", "listeners", "list_users", "list_connections"]


def with_encrypted_key(folder, pass_phrase):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=node"
    command += f" -out node.pem -keyout node.key -passout pass:{MARKER}-phrase"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return f"""
        listeners.ssl.default = 5671
        ssl_options.certfile = {folder}/node.pem
        ssl_options.keyfile = {folder}/node.key
        ssl_options.password = {pass_phrase}
    """


def output_of(node, *words, **options):
    done = node.run(*words, **options)
    return done.stdout + done.stderr


def try_logins(node):
    for user, password in [("ann", f"{MARKER}-wrong"), ("nobody", MARKER)]:
        with refused(403, closes="connection"):
            Connection(replace(node.endpoint, user=user, password=password)).open()
    for mechanism in ("PLAIN", "AMQPLAIN"):
        with refused(403, closes="connection"):
            Connection(node.endpoint).log_in(mechanism, f"ann:{MARKER}")
    early = Connection(node.endpoint)
    with refused(504, closes="connection"):
        early.call(ConnectionMethods.SecureOk(MARKER))
    # The response is there whole, but the frame ends before the locale.
    cut_short = Connection(node.endpoint)
    start_ok = ConnectionMethods.StartOk({}, "PLAIN", f"\0ann\0{MARKER}")
    start_ok.encode = lambda: ConnectionMethods.StartOk.encode(start_ok)[:-2]
    with refused(501, closes="connection") as failure:
        cut_short.call(start_ok)
    return [failure.value.text]


def try_requests(node):
    api = Api(node)
    login = api.post("login", {"username": USER, "password": api.password})
    bearer = {"Authorization": f"Bearer {login['token']}"}
    shovel = {"value": {"src-uri": f"amqp://ann:{MARKER}@localhost:1"}}
    answers = [
        Api(node, "ann", f"{MARKER}-wrong").call("GET", "whoami"),
        api.call("GET", "whoami", headers={"Authorization": f"Bearer {MARKER}"}),
        api.call("GET", "whoami", headers={"Authorization": f"Basic {MARKER}"}),
        api.call("POST", "login", {"username": "ann", "password": f"{MARKER}-wrong"}),
        api.call("GET", f"auth/hash_password/{MARKER}"),
        api.call("PUT", "users/dan", {"password": f"{MARKER}-dan", "tags": ""}),
        api.call("PUT", "users/dan", {"password_hash": MARKER, "tags": ""}),
        api.call("PUT", "users/dan", f'{{"password": {MARKER}}}'.encode()),
        api.call("PUT", "parameters/shovel/%2F/s", shovel),
        *(api.call("GET", path, headers=bearer) for path in ("whoami", "overview", "nodes")),
        replace(api, port=node.metrics_port).call("GET", "/metrics"),
    ]
    assert login["token"] not in node.log()
    return [f"{answer.headers}{answer.body.decode()}" for answer in answers]


def try_commands(node, stranger):
    uri = f"amqp://ann:{MARKER}@localhost:1"
    shovel = json.dumps({"src-uri": uri})
    users = [
        {"name": "bob", "password": MARKER},
        {"name": "bob", "password_hash": MARKER},
        {"name": "bob", "password": MARKER, "password_hash": MARKER},
        {"name": "bob", "password": [MARKER]},
    ]
    files = [*(json.dumps({"users": [user]}) for user in users), f'{{"password": {MARKER}}}']
    warren = {"program": "../bin/warren"}
    return [
        output_of(node, "add_user", "ann", MARKER),
        output_of(node, "add_user", "cy", f"-{MARKER}"),
        output_of(node, "add_user", "cy", MARKER, MARKER),
        output_of(node, "change_password", "ann", stdin=MARKER),
        output_of(node, "change_password", "nobody", MARKER),
        output_of(node, "authenticate_user", "ann", f"{MARKER}-wrong"),
        output_of(node, "hash_password", MARKER),
        output_of(node, "set_parameter", "shovel", "s", shovel),
        output_of(node, "set_global_parameter", "g", shovel),
        output_of(node, "status", f"--erlang-cookie={MARKER}-wrong"),
        output_of(stranger, "-n", node.name, "status"),
        output_of(node, "perf", "--uri", uri, **warren),
        output_of(node, "perf", "--uri", uri + "x", **warren),
        output_of(node, "perf", uri, **warren),
        *(output_of(node, "import_definitions", stdin=text) for text in files),
        *(output_of(node, report, "--formatter", "json") for report in REPORTS),
    ]


def test_no_secret_reaches_a_log_an_error_or_a_report(lab):
    config = f"log.default.level = debug\ndefault_pass = {MARKER}-first\n"
    config += with_encrypted_key(lab.folder, f"{MARKER}-phrase")
    node, peer, stranger = (lab.add_node(config) for _ in range(3))
    stranger.set_cookie(f"{MARKER}-another-cookie")
    for member in (node, peer):
        member.set_cookie(f"{MARKER}-cookie-of-the-cluster")
        member.start()
    peer.join(node)
    node.add_administrator()
    node.ctl("add_user", "ann", MARKER)

    seen = [*try_logins(node), *try_commands(node, stranger), *try_requests(node)]
    hashes = [user["password_hash"] for user in node.ctl.json("export_definitions", "-")["users"]]
    for member in (peer, node):
        member.stop()
    seen += [path.read_text() for path in lab.folder.glob("*/**/*.log")]

    assert "[debug]" in node.log() and "user 'ann' - invalid credentials" in node.log()
    for secret in [MARKER, *hashes, *(base64.b64decode(text).hex() for text in hashes)]:
        assert [text for text in seen if secret in text] == []
    stored = [path for path in node.data.rglob("*") if path.is_file()]
    assert [path for path in stored if f"{MARKER}-".encode() in path.read_bytes()] == []


@pytest.mark.parametrize(
    "line", [f"default_pass {MARKER}==", f"default_pass:{MARKER}=x", f"default_pass = '{MARKER}"]
)
def test_a_mistyped_setting_is_not_quoted(lab, line):
    node = lab.add_node(line)
    node.launch()
    assert node.await_exit() != 0
    assert "rabbitmq.conf:1: default_pass" in node.log() and MARKER not in node.log()


def test_a_wrong_pass_phrase_is_not_quoted(lab):
    node = lab.add_node(with_encrypted_key(lab.folder, f"{MARKER}-wrong"))
    node.launch()
    assert node.await_exit() != 0
    assert "ssl_options.password" in node.log() and MARKER not in node.log()


def test_an_unknown_user_is_answered_like_a_wrong_password(node):
    def answers(user):
        with refused(403, closes="connection") as failure:
            Connection(replace(node.endpoint, user=user, password="wrong")).open()
        done = node.run("-q", "authenticate_user", user, "wrong")
        answer = Api(node, user, "wrong").call("GET", "whoami")
        told = done.stderr.replace(user, "")
        return failure.value.text, done.returncode, told, answer.status, answer.body

    node.ctl("add_user", "locked", "password")
    node.ctl("clear_password", "locked")
    assert answers(USER) == answers("nobody") == answers("locked")


@pytest.fixture
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def test_all_that_a_node_writes_is_private_whatever_the_umask(lab, open_umask):
    node = lab.add_node()
    (node.home / ".erlang.cookie").unlink()
    ours = set(node.home.iterdir())
    node.start()
    node.add_administrator()
    channel = node.connect().channel()
    channel.queue_declare("q", durable=True)
    node.ctl("export_definitions", str(node.home / "export.json"))
    node.ctl("stop_app")
    node.ctl("force_reset")
    node.ctl("start_app")

    written = set(node.home.rglob("*")) - ours
    names = {path.name for path in written}
    assert {
        ".erlang.cookie",
        f"{node.name}.log",
        "before-reset-1",
        "run",
        "export.json",
    } - names == set()
    assert [path for path in written if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert re.fullmatch("[0-9A-F]{64}", (node.home / ".erlang.cookie").read_text())


def test_users_text_neither_forges_a_log_line_nor_drives_a_terminal(node):
    with refused(403, closes="connection"):
        Connection(replace(node.endpoint, user=HOSTILE)).open()
    with refused(530, closes="connection"):
        Connection(replace(node.endpoint, vhost=HOSTILE)).open()
    node.ctl("add_user", HOSTILE, "password")
    node.ctl.permit_all(HOSTILE)
    connection = Connection(node.endpoint)
    connection.call(
        ConnectionMethods.StartOk({HOSTILE: HOSTILE}, "PLAIN", f"\0{HOSTILE}\0password")
    )
    connection.send(ConnectionMethods.TuneOk(1, 4096, 0))
    connection.call(ConnectionMethods.Open("/"))
    channel = connection.channel()
    queue = channel.declare(HOSTILE, {HOSTILE: HOSTILE}).queue
    channel.bind(queue, "amq.direct", HOSTILE)
    channel.consume(queue, HOSTILE)

    listings = [
        ["list_users"],
        ["list_queues", "name", "arguments"],
        ["list_bindings"],
        ["list_consumers"],
        ["list_connections", "user", "client_properties"],
    ]
    shown = [
        node.ctl(*listing, "--formatter", form)
        for listing in listings
        for form in ("table", "json", "csv")
    ]
    assert HOSTILE in [row["user"] for row in json.loads(shown[1])]
    shown.append(node.ctl("export_definitions", "-"))
    shown.append(output_of(node, "delete_user", HOSTILE + "?"))
    shown.append(node.ctl("close_all_connections", HOSTILE))
    eventually(lambda: "CONNECTION_FORCED" in node.log())
    for text in [*shown, node.log()]:
        assert "forged" in text and not CONTROLS.search(text), text
    for text in [*shown[0:15:3], *shown[15:], node.log()]:
        assert "\n2030" not in text
