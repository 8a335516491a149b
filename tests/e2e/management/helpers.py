"""Shorthand for the API's messages and documents."""

PEEK = {"ackmode": "ack_requeue_true", "count": 100, "encoding": "auto"}


def message(key, payload="hello", **properties):
    return {
        "routing_key": key,
        "payload": payload,
        "payload_encoding": "string",
        "properties": properties,
    }


def publish(api, vhost, key, payload="hello", exchange="amq.default", **properties):
    path = f"exchanges/{vhost}/{exchange}/publish"
    return api.post(path, message(key, payload, **properties))["routed"]


def get(api, vhost, queue, **terms):
    return api.post(f"queues/{vhost}/{queue}/get", PEEK | terms)


def payloads(api, vhost, queue, **terms):
    return [row["payload"] for row in get(api, vhost, queue, **terms)]


def names(rows):
    return [row["name"] for row in rows]


def contains(document, fields):
    return {key: document.get(key) for key in fields} == fields
