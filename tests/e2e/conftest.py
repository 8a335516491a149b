"""Options and fixtures of all end-to-end tests. See docs/testing.md."""

import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import Cluster, Lab, Node
from harness.isolation import is_isolated, run_isolated

REPOSITORY = Path(__file__).resolve().parents[2]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("broker", "the broker under test")
    group.addoption(
        "--sbin",
        type=lambda text: Path(text).absolute(),
        default=REPOSITORY / "build/release/sbin",
        help="folder with rabbitmq-server and rabbitmqctl (default: build/release/sbin)",
    )
    group.addoption("--shards", type=int, help="shards in each Warren node (default: its own)")
    group.addoption(
        "--url",
        action="append",
        help="use this running broker instead of starting nodes; repeat it for a second node",
    )
    group.addoption("--ctl", help="with --url: the command that runs that broker's rabbitmqctl")


@pytest.hookimpl(tryfirst=True)  # type: ignore[misc]
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """Runs pytest again inside private namespaces, unless it has to reach a broker outside."""
    if is_isolated() or config.option.url or config.option.help or config.option.collectonly:
        return None
    if not (config.option.sbin / "rabbitmq-server").exists():
        raise pytest.UsageError(f"no rabbitmq-server in {config.option.sbin}: run scripts/build")
    return run_isolated([sys.executable, "-m", "pytest", *config.invocation_params.args])


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    """Fails a test during which a node went wrong, and shows the nodes' logs with any failure."""
    report = (yield).get_result()
    if problems := [problem for lab in Lab.open_labs for problem in lab.take_problems()]:
        if report.failed:
            report.sections.append(("Node failures", "\n".join(problems)))
        else:
            report.outcome, report.longrepr = "failed", "\n".join(problems)
    if report.failed:
        report.sections.extend(("Node logs", lab.logs()) for lab in Lab.open_labs)


@pytest.fixture(scope="session")
def sbin(pytestconfig: pytest.Config) -> Path:
    if pytestconfig.option.url:
        pytest.skip("starts its own nodes, which --url rules out")
    return Path(pytestconfig.option.sbin)


@pytest.fixture(scope="session")
def make_lab(sbin: Path, pytestconfig: pytest.Config) -> Callable[[], Lab]:
    """For fixtures that outlive a test: `with make_lab() as lab`."""
    shards = pytestconfig.option.shards
    return lambda: Lab(sbin, {"WARREN_SHARDS": str(shards)} if shards else {})


@pytest.fixture
def lab(make_lab: Callable[[], Lab]) -> Iterator[Lab]:
    with make_lab() as lab:
        yield lab


@pytest.fixture
def node(lab: Lab) -> Node:
    """A new node on its own."""
    return lab.start_node()


@pytest.fixture
def cluster(lab: Lab) -> Cluster:
    """A new cluster of three."""
    return lab.start_cluster()
