"""Where a client connects, and as whom."""

import socket
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import pika

# The administrator that a lab adds. Tests do not connect from loopback, so `guest` will not do.
USER = "tester"
PASSWORD = "tester-password"


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int = 5672
    vhost: str = "/"
    user: str = USER
    password: str = PASSWORD

    @staticmethod
    def parse(url: str) -> "Endpoint":
        parts = urlsplit(url)
        if parts.scheme != "amqp" or not parts.hostname:
            raise ValueError(f"{url} is not like amqp://user:password@host:port/vhost")
        return Endpoint(
            parts.hostname,
            parts.port or 5672,
            unquote(parts.path[1:]) or "/",
            unquote(parts.username or "guest"),
            unquote(parts.password or "guest"),
        )

    @property
    def url(self) -> str:
        user, password, vhost = (quote(s, safe="") for s in (self.user, self.password, self.vhost))
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"amqp://{user}:{password}@{host}:{self.port}/{vhost}"

    def at(self, port: int) -> "Endpoint":
        return replace(self, port=port)

    def is_open(self) -> bool:
        """A proxy's health check: connects and hangs up."""
        try:
            socket.create_connection((self.host, self.port), timeout=1).close()
        except OSError:
            return False
        return True

    def parameters(self, **options: Any) -> pika.ConnectionParameters:
        """For pika. Heartbeats are off, since a blocking connection sends none while idle."""
        credentials = pika.PlainCredentials(self.user, self.password)
        return pika.ConnectionParameters(
            self.host, self.port, self.vhost, credentials, **{"heartbeat": 0, **options}
        )
