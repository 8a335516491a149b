"""The benchmark's job, with pika. See README.md."""

import sys
import time
from typing import Any

import pika

QUEUE = "library"


def publish(channel: Any, seconds: float) -> None:
    persistent = pika.BasicProperties(delivery_mode=2)
    channel.confirm_delivery()
    count, end = 0, time.monotonic() + seconds
    while time.monotonic() < end:
        channel.basic_publish("", QUEUE, (b"%010d" % count).ljust(256), persistent)
        count += 1
    channel.basic_publish("", QUEUE, b"", persistent)
    print(count)


def consume(channel: Any) -> None:
    channel.basic_qos(prefetch_count=100)
    start = 0.0
    for count, (delivery, _, body) in enumerate(channel.consume(QUEUE)):
        start = start or time.monotonic()
        channel.basic_ack(delivery.delivery_tag)
        if not body:
            print(count, time.monotonic() - start)
            channel.queue_delete(QUEUE)
            return
        if int(body[:10]) != count:
            sys.exit(f"message {count} is missing")


def main() -> None:
    with pika.BlockingConnection(pika.URLParameters(f"amqp://127.0.0.1:{sys.argv[2]}")) as link:
        channel = link.channel()
        channel.queue_declare(QUEUE, durable=True)
        if sys.argv[1] == "publish":
            publish(channel, float(sys.argv[3]))
        else:
            consume(channel)


if __name__ == "__main__":
    main()
