from pathlib import Path

import pytest

from .machine import REPOSITORY, Machine


def built_package(name: str) -> Path:
    found = list(REPOSITORY.glob(f"build/packages/{name}_*.deb"))
    if not found:
        pytest.skip("needs the packages: run scripts/package")
    return found[0]


@pytest.fixture(scope="session")
def package() -> Path:
    return built_package("warren")


@pytest.fixture(scope="session")
def commands_package() -> Path:
    return built_package("warren-rabbitmq-commands")


@pytest.fixture(scope="session")
def real_root() -> None:
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        pytest.skip("needs root, to make users and run as them")
    if Path("/etc/warren").exists():
        pytest.skip("would copy this machine's own Warren node")


@pytest.fixture(scope="session")
def installed(real_root, package) -> Machine:
    """An image with the package, on top of whatever this machine has, which may be RabbitMQ."""
    machine = Machine()
    machine.install(package)
    return machine
