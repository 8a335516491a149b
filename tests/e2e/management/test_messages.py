"""Publishing and getting over HTTP."""

import base64

import pika
import pytest

from harness import USER, becomes

from .helpers import PEEK, contains, get, message, payloads, publish

PROPERTIES = {
    "content_type": "text/plain",
    "delivery_mode": 2,
    "priority": 3,
    "correlation_id": "c",
    "timestamp": 1_700_000_000,
    "user_id": USER,
    "headers": {"n": 1, "nested": {"list": ["a", True]}},
}


@pytest.mark.threads
def test_a_message_keeps_its_properties_over_both_protocols(api, vhost):
    api.put(f"queues/{vhost}/q")
    assert publish(api, vhost, "q", "héllo", **PROPERTIES)
    assert not publish(api, vhost, "nowhere")
    assert get(api, vhost, "q") == [
        {
            "payload": "héllo",
            "payload_bytes": 6,
            "payload_encoding": "string",
            "exchange": "",
            "routing_key": "q",
            "redelivered": False,
            "message_count": 0,
            "properties": PROPERTIES,
        }
    ]
    with api.node.connect(vhost) as connection:
        method, properties, body = connection.channel().basic_get("q")
    assert method.redelivered and body.decode() == "héllo"
    assert contains(vars(properties), PROPERTIES)


@pytest.mark.parametrize(
    "mode, left, dead",
    [
        ("ack_requeue_true", ["0", "1", "2"], []),
        ("reject_requeue_true", ["0", "1", "2"], []),
        ("ack_requeue_false", ["2"], []),
        ("reject_requeue_false", ["2"], ["0", "1"]),
    ],
)
def test_the_ack_mode_decides_what_stays(api, vhost, mode, left, dead):
    arguments = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    api.put(f"queues/{vhost}/dead")
    api.put(f"queues/{vhost}/q", {"arguments": arguments})
    for payload in "012":
        publish(api, vhost, "q", payload)
    rows = get(api, vhost, "q", ackmode=mode, count=2)
    assert [(row["payload"], row["message_count"]) for row in rows] == [("0", 2), ("1", 1)]
    becomes(lambda: payloads(api, vhost, "q"), left)
    becomes(lambda: payloads(api, vhost, "dead"), dead)


@pytest.mark.threads
def test_a_large_binary_payload_travels_as_base64_and_can_be_truncated(api, vhost):
    body = bytes(range(255, -1, -1)) * 4001
    text = base64.b64encode(body).decode()
    api.put(f"queues/{vhost}/q")
    path = f"exchanges/{vhost}/amq.default/publish"
    api.post(path, message("q", text) | {"payload_encoding": "base64"})
    assert payloads(api, vhost, "q") == [text]
    (row,) = get(api, vhost, "q", truncate=3)
    assert contains(row, {"payload": text[:4], "payload_bytes": len(body), "properties": []})


def test_a_getter_does_not_see_bcc(api, vhost):
    api.put(f"queues/{vhost}/q")
    with api.node.connect(vhost) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.basic_publish("", "x", b"", pika.BasicProperties(headers={"BCC": ["q"], "n": 1}))
    assert get(api, vhost, "q")[0]["properties"] == {"headers": {"n": 1}}


def test_a_refused_message_is_not_called_routed(api, vhost):
    api.put(f"queues/{vhost}/q", {"arguments": {"x-max-length": 1, "x-overflow": "reject-publish"}})
    path = f"exchanges/{vhost}/amq.default/publish"
    assert [api.status("POST", path, message("q")) for _ in range(2)] == [200, 400]


def test_bad_requests_move_no_message(api, vhost):
    api.put(f"queues/{vhost}/q")
    publish(api, vhost, "q")
    for body in (
        {"routing_key": "q"},
        message("q", user_id="somebody-else"),
        message("q", expiration="soon"),
        message("q", "!!!") | {"payload_encoding": "base64"},
    ):
        assert api.status("POST", f"exchanges/{vhost}/amq.default/publish", body) == 400, body
    assert api.status("POST", f"exchanges/{vhost}/missing/publish", message("q")) in (400, 404)
    assert api.status("POST", f"queues/{vhost}/missing/get", PEEK) == 404
    assert api.status("POST", f"queues/{vhost}/q/get", {"ackmode": "ack_requeue_false"}) == 400
    assert payloads(api, vhost, "q") == ["hello"]


def test_an_exclusive_queue_cannot_be_read(api, vhost):
    with api.node.connect(vhost) as connection:
        connection.channel().queue_declare("own", exclusive=True)
        assert api.status("POST", f"queues/{vhost}/own/get", PEEK) == 400
        assert api.status("DELETE", f"queues/{vhost}/own/contents") == 400


def test_the_firehose_sees_http_messages(api, vhost):
    for queue in ("q", "trace"):
        api.put(f"queues/{vhost}/{queue}")
    api.post(f"bindings/{vhost}/e/amq.rabbitmq.trace/q/trace", {"routing_key": "publish.#"})
    api.put(f"vhosts/{vhost}", {"tracing": True})
    publish(api, vhost, "q", "traced")
    becomes(lambda: payloads(api, vhost, "trace"), ["traced"])
