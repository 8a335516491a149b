"""Unless a test says otherwise, the source is a Warren too."""

import pytest

from .tool import Tool


@pytest.fixture
def program(sbin):
    path = sbin.parent / "bin/warren"
    if not path.exists():
        pytest.skip("RabbitMQ has no such command")
    return path


@pytest.fixture
def source(program, lab):
    return lab.start_node()


@pytest.fixture
def target(program, lab):
    return lab.start_node()


@pytest.fixture
def migrate(program, source, target):
    return Tool(program, source, target)
