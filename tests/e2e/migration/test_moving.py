"""What arrives, and what is left at the source."""

import contextlib
import os
import pty
from dataclasses import replace

from conformance.amqp import Connection, refused, texts
from harness import PASSWORD, USER, Api, becomes
from harness.certificates import TLS_PORT, Certificates

from .tool import Tool, depth, finish, numbered, open_channel, read_all

ODD_NAME = "zoë/%2F #?\t\x1b[0m"


def all_of(message):
    return message.exchange, message.routing_key, message.raw_properties, message.body


def test_definitions_arrive_and_messages_keep_their_order_address_and_properties(
    migrate, source, target
):
    api = Api(source)
    api.put("vhosts/shop", {"description": "The shop"})
    api.put("users/app", {"password": "app-password", "tags": ""})
    api.put("permissions/shop/app", {"configure": ".*", "write": ".*", "read": ".*"})
    app = replace(source.endpoint, vhost="shop", user="app", password="app-password")
    channel = Connection(app).open().channel().confirming()
    channel.declare_exchange("events", "topic", durable=True)
    for queue in ("orders", "twin", "copy"):
        channel.declare(queue, {"x-max-priority": 5}, durable=True)
        channel.bind(queue, "events", "other" if queue == "copy" else "order.#")
    for number in range(30):
        properties = {"user_id": "app", "priority": number % 3, "expiration": "3600000"}
        headers = {"z": number, "CC": ["other"], "a": {"b": [1, b"\xff"]}}
        body = bytes([number]) * (number % 4 * 100_000)
        key = b"order.\xff%d" % number
        channel.publish(key, body, exchange="events", headers=headers, **properties)
    channel.consume("twin", no_ack=True)
    expected = [all_of(message) for message in channel.take(30)]
    channel.connection.close()
    channel = open_channel(source)
    channel.declare(ODD_NAME, durable=True)
    channel.publish(ODD_NAME, "seen", "fresh")
    channel.get(ODD_NAME)
    channel.connection.close()
    Api(target).put("users/mover", {"password": PASSWORD, "tags": "administrator"})

    output = migrate("--window", "7", target=replace(target.endpoint, user="mover").url)

    assert "Moved 62 messages from 3 queues" in output and "62/62 messages" in output
    assert "\r" not in output and "No message is left" in output
    assert Api(target).get("vhosts/shop")["description"] == "The shop"
    assert Api(target).get("permissions") == api.get("permissions")
    channel = Connection(replace(app, host=target.endpoint.host)).open().channel()
    assert [channel.depth(queue) for queue in ("orders", "twin", "copy")] == [30, 0, 30]
    channel.consume("orders", no_ack=True)
    assert [all_of(message) for message in channel.take(30)] == expected
    arrived = [(message.text, message.redelivered) for message in read_all(target, ODD_NAME)]
    assert arrived == [("seen", True), ("fresh", False)]
    assert depth(source, "orders", "shop") == 0
    assert "Moved 0 messages" in migrate()


def test_a_dry_run_lists_what_is_not_honoured_and_changes_nothing(migrate, source, target):
    channel = open_channel(source)
    for queue in ("clashing", "busy", "lazy"):
        channel.declare(queue, {"x-queue-mode": "lazy", "x-mine": 1}, durable=True)
        channel.publish(queue, "one", "two")
    channel.declare(ODD_NAME, exclusive=True)
    channel.prefetch(1)
    channel.consume("busy")
    channel.delivery()
    source.ctl.set_policy("pinned", "^none", {"ha-mode": "nodes", "ha-params": ["rabbit@old"]})
    open_channel(target).declare("clashing", durable=False)
    before = Api(target).get("definitions")

    output = migrate("--dry-run", code=1)

    for said in (
        "inequivalent arg 'durable' for queue 'clashing'",
        "'x-queue-mode' has no effect",
        "'x-mine' has no effect",
        "rabbit@old, which is no node",
        "exclusive queue is not brought over",
        "it has consumers",
        "clients hold them unacked",
        "Would move 2 messages from 1 queue.",
    ):
        assert said in output
    assert "\x1b" not in output
    assert "Nothing was changed" in migrate(code=1)
    assert Api(target).get("definitions") == before
    assert depth(source, "lazy") == 2

    assert "Moved 3 messages" in migrate("--skip-unsupported", "--despite-consumers", code=1)
    assert [depth(target, queue) for queue in ("clashing", "busy", "lazy")] == [0, 1, 2]


def test_the_preview_goes_on_past_each_entry_that_an_import_would_refuse(target):
    definitions = {
        "users": [{"name": "old", "password_hash": "AAAA", "hashing_algorithm": "bcrypt"}],
        "parameters": [{"component": "shovel", "name": "s", "value": {}}],
        "policies": [{"name": "p", "pattern": "", "definition": {"federation-upstream": "u"}}],
        "queues": [{"name": "fine"}, {"name": "log", "arguments": {"x-queue-type": "stream"}}],
        "exchanges": [{"name": "odd", "type": "x-random"}],
        "bindings": [{"source": "odd", "destination": "fine", "destination_type": "queue"}],
    }
    preview = Api(target).post("warren/import-preview", definitions)
    places = [(row["list"], row["index"]) for row in preview["refused"]]
    assert places == [(name, len(entries) - 1) for name, entries in definitions.items()]
    assert Api(target).get("queues") == []


def test_what_does_not_fit_stays_at_the_source_in_order(program, lab, source):
    target = lab.start_node("max_message_size = 1000")
    migrate = Tool(program, source, target)
    channel = open_channel(source)
    limits = {"short": {"x-max-length": 10}, "light": {"x-max-length-bytes": 1000}, "large": {}}
    for queue, arguments in limits.items():
        channel.declare(queue, arguments, durable=True)
        channel.publish(queue, *numbered(6))
    channel.publish("large", "x" * 1001, "behind")
    migrate("--no-messages")
    for queue in ("short", "light"):
        open_channel(target).publish(queue, *numbered(6, start=100))

    output = migrate("--no-definitions", code=1)

    for said in ("its max-length.", "its max-length-bytes.", "has 1001 bytes"):
        assert said in output
    for queue in ("short", "light"):
        assert texts(read_all(target, queue)) == numbered(6, start=100) + numbered(4)
        assert texts(read_all(source, queue)) == numbered(2, start=4)
    assert texts(read_all(target, "large")) == numbered(6)
    assert texts(read_all(source, "large")) == ["x" * 1001, "behind"]


def test_queues_that_are_not_safe_to_take_from_are_left_alone(migrate, source, target):
    channel = open_channel(source)
    channel.declare("single", {"x-single-active-consumer": True}, durable=True)
    channel.declare("locked", durable=True)
    channel.declare("limited", {"x-queue-type": "quorum", "x-delivery-limit": 0}, durable=True)
    channel.prefetch(1)
    for queue in ("single", "locked", "limited"):
        channel.publish(queue, "one", "two")
    channel.consume("single")
    channel.consume("locked", exclusive=True)
    api = Api(source)
    api.put("vhosts/closed")
    api.put("queues/closed/hidden", {})
    open_channel(source, "closed").publish("hidden", "one")
    api.delete(f"permissions/closed/{USER}")

    output = migrate("--despite-consumers", code=1)

    for said in ("single active consumer", "in exclusive use", "delivery limit is below"):
        assert said in output
    assert f"access to vhost 'closed' refused for user '{USER}'" in output
    assert "Moved 0 messages" in output
    migrate("--despite-delivery-limits", "--vhost", "/", "--queue", "^lim")
    assert texts(read_all(target, "limited")) == ["one", "two"]


def test_many_queues_move_under_a_bar(migrate, source, target):
    channel = open_channel(source)
    queues = [f"q{number}" for number in range(60)]
    Api(source).post("definitions", {"queues": [{"name": queue} for queue in queues]})
    channel.declare_exchange("all", "fanout")
    for queue in queues:
        channel.bind(queue, "all")
    channel.publish("", "one", "two", exchange="all")
    screen, terminal = pty.openpty()
    process = migrate.start(stderr=terminal)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as pieces:
        while piece := pieces.read(4096):
            shown += piece
    finish(process, 0)
    assert b"\r[####################] 100%  120/120 messages  60/60 queues" in shown
    becomes(lambda: {row["messages"] for row in Api(target).get("queues")}, {2})


def test_mistakes_are_named_and_no_password_is_shown(migrate, source, target, tmp_path):
    channel = open_channel(source)
    channel.declare("orders", durable=True)
    channel.publish("orders", "one")
    assert "the same cluster" in migrate(target=source.endpoint.url, code=2)
    host = source.endpoint.host
    for said, words, uri in (
        ("is refused", (), f"amqp://{USER}:hush@{host}"),
        ("takes no vhost", (), f"amqp://{USER}:12/hush@{host}"),
        ("not expected", (f"amqp://{USER}:hush@{host}",), None),
        ("cannot connect", (), f"amqp://{USER}:hush@{host}:1"),
        ("no vhost 'typo'", ("--vhost", "typo"), None),
    ):
        output = migrate(*words, source=uri, code=2)
        assert said in output and "hush" not in output and PASSWORD not in output

    # The two brokers know one name with two passwords.
    target.ctl("change_password", USER, "other")
    file = tmp_path / "password"
    file.write_bytes(b"\xef\xbb\xbf" + PASSWORD.encode() + b"\r\n")
    output = migrate(
        *("--from-password-file", str(file)),
        source=f"amqp://{USER}@{host}",
        target=f"amqp://{USER}@{target.endpoint.host}",
        env={"WARREN_TO_PASSWORD": "other"},
    )
    assert "keeps the password" in output and "Moved 1 message " in output


def test_tls_is_verified(program, lab):
    certificates = Certificates(lab.folder)
    certificates.issue("ca", "/CN=Authority")
    source, target = lab.add_node(), lab.add_node()
    for node in (source, target):
        name = node.host.name
        certificates.issue(name, f"/CN={name}", "ca", address=node.endpoint.host)
        node.config_file.write_text(
            certificates.config(name) + "management.ssl.port = 15671\n"
            f"management.ssl.certfile = {lab.folder}/{name}.pem\n"
            f"management.ssl.keyfile = {lab.folder}/{name}.key\n"
        )
        node.start()
        node.add_administrator()
    channel = open_channel(source)
    channel.declare("orders", durable=True)
    bodies = [os.urandom(size) for size in (0, 1, 3_000_000, 20_000, 3_000_000)]
    channel.publish("orders", *bodies)
    uris = {
        side: node.endpoint.at(TLS_PORT).url.replace("amqp:", "amqps:")
        for side, node in (("source", source), ("target", target))
    }
    migrate = Tool(program, source, target)
    trust = [f"--{side}-cacert={lab.folder}/ca.pem" for side in ("from", "to")]

    assert "certificate verify failed" in migrate(code=2, **uris)
    migrate(*trust, **uris)
    assert [message.body for message in read_all(target, "orders")] == bodies

    source.config_file.write_text(
        source.config_file.read_text().replace(f"/{source.host.name}.", f"/{target.host.name}.")
    )
    source.restart()
    assert "IP address mismatch" in migrate(*trust, code=2, **uris)


def test_only_an_administrator_restores_and_only_into_a_queue_that_exists(target):
    restore = {"x-warren-restore": "new"}
    keeper = open_channel(target)
    keeper.declare("orders", durable=True)
    with refused(406, "confirm mode"):
        keeper.connection.channel().declare("orders", restore, passive=True)
    with refused(406, "must be 'new' or 'redelivered'"):
        open_channel(target).declare("orders", {"x-warren-restore": True}, passive=True)

    channel = open_channel(target)
    channel.declare("orders", restore, passive=True)
    channel.publish("key", "one", exchange="gone", user_id="somebody")
    assert keeper.get("orders", no_ack=True).exchange == "gone"
    keeper.delete("orders")
    with refused(404, "no queue 'orders'"):
        channel.publish("key", "two")

    keeper.declare("orders", durable=True)
    channel = open_channel(target)
    channel.declare("orders", restore, passive=True)
    target.ctl("set_permissions", USER, ".*", "^$", ".*")
    with refused(403, "amq.default"):
        channel.publish("key", "three")
    target.ctl.permit_all(USER)
    target.ctl("set_user_tags", USER, "monitoring")
    with refused(403, "administrator tag"):
        open_channel(target).declare("orders", restore, passive=True)

    # No publisher can pass a message off as redelivered with the flag that marks one in store.
    keeper.publish("orders", "four", raw_properties=b"\0\1")
    assert not keeper.get("orders").redelivered
