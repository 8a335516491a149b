"""The Celery application that both the worker and the test load."""

import os

from celery import Celery


def make_app(broker_url):
    app = Celery("conformance", broker=broker_url, backend="rpc://", set_as_current=False)
    app.conf.update(task_acks_late=True, broker_transport_options={"confirm_publish": True})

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
