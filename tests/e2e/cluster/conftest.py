from pathlib import Path

import pytest

from .queues import declare


@pytest.fixture
def mirrored(cluster):
    """The name of a durable queue that is in sync on all three nodes."""
    cluster.set_policy("mirror", "^orders$", {"ha-mode": "all"})
    declare(cluster[0], "orders")
    cluster.await_in_sync("orders")
    return "orders"


@pytest.fixture
def quorum(cluster):
    declare(cluster[0], "payments", {"x-queue-type": "quorum"})
    cluster.await_in_sync("payments")
    return "payments"


@pytest.fixture(params=["mirrored", "quorum"])
def replicated(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def warren(sbin: Path) -> str:
    """The program that the RabbitMQ-named links lead to."""
    return str((sbin / "rabbitmq-server").resolve())
