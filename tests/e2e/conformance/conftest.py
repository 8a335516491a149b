"""The tests share one broker: that of --url, or a cluster of three started from --sbin."""

import shlex

import pytest

from harness import Endpoint
from harness.control import Control, parse_version

pytest.register_assert_rewrite("conformance.amqp")

from .broker import Broker, Client  # noqa: E402
from .queue_kinds import KINDS  # noqa: E402


@pytest.fixture(scope="session")
def broker(request):
    options = request.config.option
    if options.url:
        ctl = Control(shlex.split(options.ctl)) if options.ctl else None
        yield Broker([Endpoint.parse(url) for url in options.url], ctl)
        return
    with request.getfixturevalue("make_lab")() as lab:
        cluster = lab.start_cluster(plugins=["rabbitmq_consistent_hash_exchange"])
        yield Broker([node.endpoint for node in cluster], cluster[0].ctl, cluster)
        # LeakSanitizer reports only at a clean exit.
        for node in cluster.healthy():
            node.stop()


@pytest.fixture(autouse=True)
def allow_for_known_differences(request, broker):
    if broker.is_warren:
        return
    parameters = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    for mark in request.node.iter_markers():
        if mark.kwargs.get("kind") not in (None, parameters.get("queue_kind")):
            continue
        if mark.name == "warren_only":
            pytest.skip(mark.args[0])
        if mark.name == "since" and broker.version < parse_version(mark.args[0]):
            pytest.skip(f"before {mark.args[0]}, {mark.args[1]}")


@pytest.fixture
def client(broker):
    broker.revive()
    with Client(broker) as client:
        yield client


@pytest.fixture
def channel(client):
    """In confirm mode."""
    return client.channel()


@pytest.fixture
def queue(client):
    return client.queue()


@pytest.fixture(params=["plain", "mirrored", "quorum", "failover"])
def queue_kind(request, client):
    return KINDS[request.param](client)
