"""A client of one node's HTTP API."""

import base64
import http.client
import json
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from typing import Any

from .endpoint import PASSWORD, USER
from .node import Node
from .waiting import PATIENCE_SECONDS


@dataclass(frozen=True)
class Response:
    status: int
    headers: Message
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Api:
    """Paths are below /api/, unless they start with a slash. With no user, it does not log in."""

    node: Node
    user: str | None = USER
    password: str = PASSWORD
    port: int = Node.http_port

    @property
    def login(self) -> dict[str, str]:
        pair = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
        return {"Authorization": f"Basic {pair}"} if self.user is not None else {}

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self.node.endpoint.host, self.port, PATIENCE_SECONDS)

    def call(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Response:
        """Sends `body` as JSON, unless it is bytes."""
        connection = self.connect()
        try:
            connection.request(
                method,
                path if path.startswith("/") else f"/api/{path}",
                body if body is None or isinstance(body, bytes) else json.dumps(body).encode(),
                {"Content-Type": "application/json", **self.login, **(headers or {})},
            )
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def status(self, method: str, path: str, body: Any = None) -> int:
        return self.call(method, path, body).status

    def do(self, method: str, path: str, body: Any = None) -> Any:
        """Must succeed. Returns the document, if there is one."""
        response = self.call(method, path, body)
        assert response.status < 300, f"{method} {path}: {response.status} {response.body!r}"
        return response.json() if response.body else None

    def get(self, path: str) -> Any:
        return self.do("GET", path)

    def put(self, path: str, body: Any = None) -> Any:
        return self.do("PUT", path, body)

    def post(self, path: str, body: Any = None) -> Any:
        return self.do("POST", path, body)

    def delete(self, path: str) -> Any:
        return self.do("DELETE", path)
