"""One cluster and one browser for all the tests. Each test gets a new tab."""

from pathlib import Path

import pytest

from harness import Api

from .browser import Console, start_chromium


@pytest.fixture(scope="package")
def shared_lab(make_lab):
    with make_lab() as lab:
        yield lab


@pytest.fixture(scope="package")
def desk(shared_lab):
    """The browser's own host: Chromium drops its requests whenever an interface changes."""
    host = shared_lab.add_host()
    with host.entered():
        for switch in Path("/proc/sys/net/ipv6/conf").glob("eth0/disable_ipv6"):
            switch.write_text("1")
    return host


@pytest.fixture(scope="package")
def shared_cluster(shared_lab, desk):
    return shared_lab.start_cluster()


@pytest.fixture(scope="package")
def chromium(shared_lab, shared_cluster, desk):
    with desk.entered():
        driver = start_chromium(shared_lab.folder)
    yield driver
    with desk.entered():
        driver.quit()


@pytest.fixture
def cluster(shared_cluster):
    yield shared_cluster
    shared_cluster.start()


@pytest.fixture
def api(cluster):
    return Api(cluster[0])


@pytest.fixture
def visitor(chromium, desk, cluster):
    """The first node's console, not logged in. A fault in its scripts fails the test."""
    with desk.entered():
        first_tab = chromium.current_window_handle
        chromium.switch_to.new_window("tab")
        console = Console(chromium, f"http://{cluster[0].host.address}:{cluster[0].http_port}/")
        console.take_complaints()
        console.take_requests()
        yield console
        complaints = console.take_complaints()
        for tab in set(chromium.window_handles) - {first_tab}:
            chromium.switch_to.window(tab)
            chromium.close()
        chromium.switch_to.window(first_tab)
    assert [one for one in complaints if one["source"] in ("javascript", "security")] == []


@pytest.fixture
def console(visitor):
    visitor.log_in()
    return visitor
