"""Most tests share one node, each in a vhost of its own. They run on RabbitMQ too."""

import secrets

import pytest

from harness import PASSWORD, Api, eventually
from harness.control import parse_version


def start_with_api(lab, config=""):
    node = lab.start_node(config, ["rabbitmq_management"])
    eventually(lambda: node.endpoint.at(node.http_port).is_open())
    return node


@pytest.fixture(scope="session")
def api(make_lab):
    with make_lab() as lab:
        node = start_with_api(lab)
        yield Api(node)
        node.stop()  # LeakSanitizer reports only at a clean exit.


@pytest.fixture(autouse=True)
def allow_for_known_differences(request):
    for mark in request.node.iter_markers():
        if mark.name not in ("warren_only", "since"):
            continue
        if (request.getfixturevalue("sbin").parent / "bin/warren").exists():
            return
        if mark.name == "warren_only":
            pytest.skip(mark.args[0])
        version = request.getfixturevalue("api").get("definitions")["rabbit_version"]
        if parse_version(version) < parse_version(mark.args[0]):
            pytest.skip(f"before {mark.args[0]}, {mark.args[1]}")


@pytest.fixture
def vhost(api):
    name = f"v{secrets.token_hex(4)}"
    api.put(f"vhosts/{name}")
    yield name
    api.call("DELETE", f"vhosts/{name}")


@pytest.fixture
def add_user(api):
    """Makes a user with these tags, and with all or the given permissions in a vhost."""

    def add(tags, vhost=None, **patterns):
        name = f"u{secrets.token_hex(4)}"
        api.put(f"users/{name}", {"password": PASSWORD, "tags": tags})
        if vhost:
            everything = {"configure": ".*", "write": ".*", "read": ".*"}
            api.put(f"permissions/{vhost}/{name}", everything | patterns)
        return Api(api.node, name)

    return add
