"""The Celery application that both the worker and the test load."""

import os

from celery import Celery


def make_app(broker_url):
    app = Celery("conformance", broker=broker_url, backend="rpc://", set_as_current=False)
    app.conf.task_acks_late = True
    app.conf.broker_transport_options = {"confirm_publish": True}
    # An idle worker raises its prefetch only every second or two, by this much for each process.
    app.conf.worker_prefetch_multiplier = 200

    @app.task(name="add", shared=False)
    def add(left, right):
        return left + right

    @app.task(name="fail_twice", bind=True, shared=False)
    def fail_twice(task):
        if task.request.retries < 2:
            raise task.retry(countdown=0.05)
        return task.request.retries

    return app


if __name__ == "__main__":
    make_app(os.environ["WORKER_BROKER_URL"]).worker_main(
        ["worker", "--concurrency=2", "--without-mingle", "--hostname=worker@test"]
    )
