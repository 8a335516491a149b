"""A real Celery worker."""

import contextlib
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from harness import PATIENCE_SECONDS, becomes, eventually

from . import celery_app
from .queue_kinds import MIRROR_EVERYWHERE

WORKER = "worker@test"


@contextlib.contextmanager
def worker(*endpoints):
    """It uses the first of the endpoints that answers."""
    env = {**os.environ, "WORKER_BROKER_URL": ";".join(endpoint.url for endpoint in endpoints)}
    # -P keeps this folder's amqp.py from hiding the library of that name.
    command = [sys.executable, "-P", celery_app.__file__]
    with subprocess.Popen(command, env=env, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def answers_ping(app):
    return app.control.ping([WORKER], timeout=0.5) == [{WORKER: {"ok": "pong"}}]


def check_all_features(app):
    eventually(lambda: answers_ping(app))
    results = [
        app.send_task("add", (1, 2)),
        app.send_task("fail_twice"),
        app.send_task("add", (3, 4), countdown=0.2),
    ]
    assert [result.get(PATIENCE_SECONDS) for result in results] == [3, 2, 7]


@pytest.mark.parametrize("victim", [0, 1], ids=["the worker's node", "the queue's node"])
def test_tasks_retries_eta_and_remote_control_work_through_a_failover(client, broker, victim):
    cluster, vhost = broker.cluster, client.vhost().vhost
    endpoints = [replace(node.endpoint, vhost=vhost) for node in cluster]
    cluster.set_policy("mirror", ".*", MIRROR_EVERYWHERE, vhost=vhost)
    client.channel(endpoints[1]).declare("celery", durable=True)

    with worker(*endpoints), celery_app.make_app(endpoints[2].url) as app:
        check_all_features(app)
        assert cluster.await_in_sync("celery", vhost).primary is cluster[1]
        scheduled = app.send_task("add", (5, 6), countdown=1)
        cluster[victim].kill()
        check_all_features(app)
        assert scheduled.get(PATIENCE_SECONDS) == 11


def test_a_worker_that_holds_many_distant_tasks_still_runs_an_immediate_one(client):
    endpoint = client.vhost()
    with worker(endpoint), celery_app.make_app(endpoint.url) as app:
        with app.producer_or_acquire() as producer:
            for _ in range(1000):
                app.send_task("add", (0, 0), countdown=3600, producer=producer, ignore_result=True)
        assert app.send_task("add", (1, 2)).get(PATIENCE_SECONDS) == 3
        channel = client.channel(endpoint)
        becomes(lambda: channel.depth("celery"), 0)
