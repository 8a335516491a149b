"""Every HTTP route, tried by every kind of user."""

import contextlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import pytest

from conformance.amqp import Connection
from harness import USER
from harness.api import Api

ROUTES_SOURCE = Path(__file__).resolve().parents[3] / "src/management/routes.cpp"

# By the least tag that opens them. Unless a route is `seen`, its {vhost} takes a permission there
# or the administrator tag. Further words are rights that everybody needs, as in AMQP.
# {name=q} gives a part its value. CONNECTION and a bare {user} are another user's.
EXPECTED = {
    "anyone": """
        GET /api/auth
        GET /
        GET /console/{path...=index.html}
        GET /metrics
        GET /metrics/per-object
        GET /metrics/detailed
    """,
    "management": """
        GET /api
        POST /api/login
        DELETE /api/login
        GET /api/whoami
        GET /api/cluster-name
        GET /api/extensions
        GET /api/overview
        GET /api/queues
        GET /api/queues/detailed
        GET /api/queues/{vhost}
        GET /api/queues/{vhost}/{name=q}
        GET /api/connections
        GET /api/connections/username/{user}
        GET /api/channels
        GET /api/consumers
        GET /api/consumers/{vhost}
        GET /api/vhosts/{vhost}/connections seen
        GET /api/vhosts/{vhost}/channels seen
        GET /api/vhosts
        GET /api/vhost-limits
        GET /api/vhost-limits/{vhost} seen
        GET /api/user-limits
        GET /api/user-limits/{user}
        GET /api/policies
        GET /api/policies/{vhost}
        GET /api/operator-policies
        GET /api/operator-policies/{vhost}
        GET /api/exchanges
        GET /api/exchanges/{vhost}
        GET /api/exchanges/{vhost}/{name=x}
        GET /api/exchanges/{vhost}/{name=x}/bindings/source
        GET /api/exchanges/{vhost}/{name=x}/bindings/destination
        PUT /api/exchanges/{vhost}/{name=new} configure
        PUT /api/exchanges/{vhost}/{name=alternating} configure read write
        DELETE /api/exchanges/{vhost}/{name=x} configure
        POST /api/exchanges/{vhost}/{name=x}/publish write topics
        POST /api/exchanges/{vhost}/{name=amq.default}/publish write
        PUT /api/queues/{vhost}/{name=new} configure
        PUT /api/queues/{vhost}/{name=dead-lettering} configure read write
        DELETE /api/queues/{vhost}/{name=q} configure
        DELETE /api/queues/{vhost}/{name=q}/contents read
        POST /api/queues/{vhost}/{name=q}/get read
        GET /api/queues/{vhost}/{name=q}/bindings
        GET /api/bindings
        GET /api/bindings/{vhost}
        GET /api/bindings/{vhost}/e/{source=x}/{kind=q}/{destination=q}
        POST /api/bindings/{vhost}/e/{source=x}/{kind=q}/{destination=q} read write topics
        POST /api/bindings/{vhost}/e/{source=x}/{kind=e}/{destination=amq.direct} read write topics
        GET /api/bindings/{vhost}/e/{source=x}/{kind=q}/{destination=q}/{key=k}
        DELETE /api/bindings/{vhost}/e/{source=x}/{kind=q}/{destination=q}/{key=k} read write topics
        GET /api/aliveness-test/{vhost} configure read write
        GET /api/health/checks/alarms
        GET /api/health/checks/local-alarms
        GET /api/health/checks/certificate-expiration/{within=1}/{unit=days}
        GET /api/health/checks/port-listener/{port=5672}
        GET /api/health/checks/protocol-listener/{protocol=amqp}
        GET /api/health/checks/virtual-hosts
        GET /api/health/checks/node-is-mirror-sync-critical
        GET /api/health/checks/node-is-quorum-critical
        GET /api/healthchecks/node
        GET /api/healthchecks/node/{node}
        DELETE /api/connections/username/{user=visitor}
    """,
    "policymaker": """
        GET /api/policies/{vhost}/{name=p}
        PUT /api/policies/{vhost}/{name=new}
        DELETE /api/policies/{vhost}/{name=p}
        POST /api/warren/policy-preview/{vhost}
        GET /api/parameters
        GET /api/parameters/{component=vhost-limits}
        GET /api/parameters/{component=vhost-limits}/{vhost}
        GET /api/parameters/{component=vhost-limits}/{vhost}/{name=limits}
        GET /api/global-parameters
        GET /api/global-parameters/{name=g}
        PUT /api/global-parameters/{name=g}
        DELETE /api/global-parameters/{name=g}
    """,
    "monitoring": """
        GET /api/nodes
        GET /api/nodes/{node}
        GET /api/nodes/{node}/memory
        GET /api/warren/failovers
        GET /api/warren/failure-impact
        GET /api/connections/{name=CONNECTION}
        GET /api/connections/{name=CONNECTION}/channels
        GET /api/channels/{channel=CONNECTION%20(1)}
    """,
    "administrator": """
        GET /api/auth/hash_password/{password=secret}
        PUT /api/cluster-name
        GET /api/feature-flags
        PUT /api/feature-flags/{name=quorum_queue}/enable
        GET /api/deprecated-features
        GET /api/deprecated-features/used
        POST /api/rebalance/queues
        DELETE /api/connections/{name=CONNECTION}
        DELETE /api/connections/username/{user}
        GET /api/vhosts/{vhost}
        PUT /api/vhosts/{name=spare}
        DELETE /api/vhosts/{vhost=spare}
        POST /api/vhosts/{vhost}/start/{node}
        GET /api/vhosts/{vhost}/permissions
        GET /api/vhosts/{vhost}/topic-permissions
        GET /api/users
        GET /api/users/without-permissions
        POST /api/users/bulk-delete
        GET /api/users/{user}
        PUT /api/users/{user}
        DELETE /api/users/{user}
        GET /api/users/{user}/permissions
        GET /api/users/{user}/topic-permissions
        GET /api/permissions
        GET /api/permissions/{vhost}/{user}
        PUT /api/permissions/{vhost}/{user}
        DELETE /api/permissions/{vhost}/{user}
        GET /api/topic-permissions
        GET /api/topic-permissions/{vhost}/{user}
        PUT /api/topic-permissions/{vhost}/{user}
        DELETE /api/topic-permissions/{vhost}/{user}
        DELETE /api/topic-permissions/{vhost}/{user}/{exchange=x}
        GET /api/operator-policies/{vhost}/{name=p}
        PUT /api/operator-policies/{vhost}/{name=new}
        DELETE /api/operator-policies/{vhost}/{name=p}
        PUT /api/parameters/{component=vhost-limits}/{vhost}/{name=limits}
        DELETE /api/parameters/{component=vhost-limits}/{vhost}/{name=limits}
        DELETE /api/parameters/{component=operator_policy}/{vhost}/{name=p}
        PUT /api/vhost-limits/{vhost}/{name=max-queues}
        DELETE /api/vhost-limits/{vhost}/{name=max-queues}
        PUT /api/user-limits/{user}/{name=max-channels}
        DELETE /api/user-limits/{user}/{name=max-channels}
        GET /api/definitions
        POST /api/definitions
        GET /api/definitions/{vhost}
        POST /api/definitions/{vhost}
        GET /api/all-configuration
        POST /api/all-configuration
        POST /api/warren/import-preview
        POST /api/queues/{vhost}/{name=mirrored}/actions
    """,
}
OPENED_BY = {
    "management": {"management", "policymaker", "monitoring", "administrator"},
    "policymaker": {"policymaker", "administrator"},
    "monitoring": {"monitoring", "administrator"},
    "administrator": {"administrator"},
}

EVERYTHING = {"configure": ".*", "write": ".*", "read": ".*"}
POLICY = {"pattern": "^none$", "definition": {"max-length": 1}}
# The first pattern that a path matches gives its body.
BODIES = {
    "/publish$": {
        "routing_key": "k",
        "payload": "",
        "payload_encoding": "string",
        "properties": {},
    },
    "/get$": {"count": 1, "ackmode": "ack_requeue_false", "encoding": "auto"},
    "/actions$": {"action": "sync"},
    "/alternating$": {"type": "direct", "arguments": {"alternate-exchange": "x"}},
    "/dead-lettering$": {"arguments": {"x-dead-letter-exchange": "x"}},
    "/bindings/": {"routing_key": "foreign"},
    "/cluster-name": {"name": "renamed"},
    "/bulk-delete": {"users": ["hidden-user"]},
    "/users/": {"password": "changed", "tags": ""},
    "permissions/": {"exchange": "x", "configure": "c", "write": "w", "read": "r"},
    "policies/|/policy-preview/": POLICY,
    "/parameters/": {"value": {"max-queues": 77}},
    "/global-parameters/|-limits/": {"value": 77},
    "/definitions|/all-conf|/import-preview": {"queues": [{"name": "new", "vhost": "home"}]},
}

ALL_RIGHTS = "configure write read topics"
# A tag, and the rights in the vhost "home". None is no permission there at all.
USERS = [
    ("", ALL_RIGHTS),
    ("impersonator", ALL_RIGHTS),
    ("management", "topics"),
    ("management", "configure topics"),
    ("management", "write topics"),
    ("management", "read topics"),
    ("management", "configure write read"),
    *((tag, rights) for tag in sorted(OPENED_BY) for rights in (ALL_RIGHTS, None)),
]


@dataclass(frozen=True)
class Route:
    tag: str
    method: str
    path: str
    words: frozenset[str]

    def is_open_to(self, tag, rights):
        if self.tag == "anyone":
            return True
        enters = rights is not None or tag == "administrator"
        sees = enters or ("seen" in self.words and tag == "monitoring")
        return (
            tag in OPENED_BY[self.tag]
            and (sees or "{vhost" not in self.path)
            and self.words - {"seen"} <= set((rights or "").split())
        )


ROUTES = [
    Route(tag, method, path, frozenset(words))
    for tag, table in EXPECTED.items()
    for method, path, *words in map(str.split, table.strip().splitlines())
]
GUARDED = [route for route in ROUTES if route.tag != "anyone"]


def furniture_of(vhost, prefix=""):
    """In the vhost that no visitor may enter, every name says so."""
    q, x, p = (prefix + name for name in "qxp")
    quorum = {"x-queue-type": "quorum"}
    mirror = {"pattern": "mirrored", "definition": {"ha-mode": "exactly", "ha-params": 2}}
    lists = {
        "permissions": [{"user": user, **EVERYTHING} for user in (USER, "hidden-user")],
        "topic_permissions": [{"user": "hidden-user", "exchange": x, "write": "", "read": ""}],
        "queues": [
            {"name": q},
            {"name": prefix + "mirrored"},
            {"name": prefix + "quorum", "arguments": quorum},
        ],
        "exchanges": [{"name": x, "type": "topic"}],
        "bindings": [
            {"source": x, "destination": q, "destination_type": "queue", "routing_key": "k"}
        ],
        "policies": [{"name": p, **POLICY}, {"name": prefix + "mirror", **mirror}],
        "parameters": [
            {"component": "operator_policy", "name": p, "value": POLICY},
            {"component": "vhost-limits", "name": "limits", "value": {"max-queues": 99}},
        ],
    }
    return {
        "vhosts": [{"name": vhost}, {"name": "spare"}],
        "users": [{"name": "hidden-user", "password": "password", "tags": ""}],
        "global_parameters": [{"name": "g", "value": 1}],
        **{kind: [{"vhost": vhost, **entry} for entry in lists[kind]] for kind in lists},
    }


class Site:
    def __init__(self, node):
        self.node = node
        self.keeper = Api(node)
        self.visitor = Api(node, "visitor", "password")
        self.bystander = None

    def furnish(self):
        self.keeper.call("DELETE", "queues/home/aliveness-test")
        self.keeper.post("definitions", furniture_of("home"))
        self.keeper.post("definitions", furniture_of("hidden-vhost", "hidden-"))
        self.keeper.put("user-limits/hidden-user/max-channels", {"value": 99})
        if self.bystander:
            self.bystander.wire.hang_up()
        endpoint = replace(self.node.endpoint, user="hidden-user", password="password")
        self.bystander = Connection(replace(endpoint, vhost="hidden-vhost")).open()
        self.bystander.channel().consume("hidden-q", "hidden-consumer")
        ends = (self.bystander.wire.socket.getsockname(), self.bystander.wire.socket.getpeername())
        self.connection_name = " -> ".join(f"{host}:{port}" for host, port in ends)

    def grant(self, tag, rights):
        self.keeper.call("DELETE", "users/visitor")
        self.keeper.put("users/visitor", {"password": "password", "tags": tag})
        if rights is None:
            return
        patterns = {right: ".*" if right in rights else "" for right in EVERYTHING}
        self.keeper.put("permissions/home/visitor", patterns)
        if "topics" not in rights:
            limit = {"exchange": "x", "write": "^own$", "read": "^own$"}
            self.keeper.put("topic-permissions/home/visitor", limit)

    def ask(self, api, route, headers=None):
        usual = {"vhost": "home", "user": "hidden-user", "node": self.node.name}
        path = re.sub(
            r"\{([\w.]+)(?:=([^}]*))?\}",
            lambda part: usual[part[1]] if part[2] is None else part[2],
            route.path,
        ).replace("CONNECTION", quote(self.connection_name))
        body = next((body for pattern, body in BODIES.items() if re.search(pattern, path)), {})
        if path == "/api/login":
            body = {"username": api.user or "", "password": api.password}
        if "metrics" in path:
            api = replace(api, port=self.node.metrics_port)
        return api.call(route.method, path, body if route.method[0] == "P" else None, headers)

    def state(self):
        self.bystander.channel().close()
        export = self.keeper.get("definitions").items()
        entries = {
            f"{kind} {entry}" for kind, held in export if type(held) is list for entry in held
        }
        return entries | {f"depth {self.keeper.get('queues/home/q')['messages']}"}

    @contextlib.contextmanager
    def unchanged(self):
        self.keeper.post("exchanges/home/x/publish", BODIES["/publish$"])
        before = self.state()
        yield
        assert self.state() ^ before == set()


@pytest.fixture(scope="module")
def shared_site(make_lab):
    with make_lab() as lab:
        yield Site(lab.start_cluster(2)[0])


@pytest.fixture
def site(shared_site):
    # Declaring what an earlier test left behind takes fewer rights than making it.
    shared_site.keeper.call("DELETE", "vhosts/home")
    shared_site.furnish()
    return shared_site


def test_every_route_has_an_expectation():
    served = re.findall(r'\{"([A-Z]+)",\s+"(/[^"]*)"', ROUTES_SOURCE.read_text())
    assert {(route.method, re.sub("=[^}]*", "", route.path)) for route in ROUTES} == set(served)


@pytest.mark.parametrize("tag, rights", USERS)
def test_a_user_does_and_sees_only_what_its_tag_and_rights_allow(site, tag, rights):
    site.grant(tag, rights)
    answers = []
    with site.unchanged():
        for route in ROUTES:
            if not route.is_open_to(tag, rights):
                answers.append((route, site.ask(site.visitor, route)))
                assert answers[-1][1].status == 401, route
    for route in ROUTES:
        if route.is_open_to(tag, rights):
            answer = site.ask(site.visitor, route)
            # Of two nodes, each is needed by the hidden quorum queue.
            assert answer.status < 300 or (answer.status == 503 and "critical" in route.path), route
            answers.append((route, answer))
            if route.method == "DELETE" or "bulk-delete" in route.path:
                site.furnish()

    if tag != "administrator":
        hidden = (
            rb"password_hash|hidden-(x|p|quorum)"
            if tag == "monitoring"
            else rb"password_hash|hidden"
        )
        leaks = {route.path for route, answer in answers if re.search(hidden, answer.body)}
        assert leaks & {route.path for route in GUARDED} <= {"/api"}


@pytest.mark.parametrize(
    "user, password, headers",
    [
        (None, "", {}),
        (USER, "wrong", {}),
        ("unknown", "wrong", {}),
        ("guest", "guest", {}),
        (None, "", {"Authorization": "Bearer made-up"}),
    ],
)
def test_whoever_is_not_let_in_gets_nothing(site, user, password, headers):
    with site.unchanged():
        for route in GUARDED:
            answer = site.ask(Api(site.node, user, password), route, headers)
            assert (answer.status, b"hidden" in answer.body) == (401, False), route


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://elsewhere.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_another_sites_page_cannot_use_a_browsers_remembered_login(site, headers):
    with site.unchanged():
        for route in GUARDED:
            if (route.method, route.path) != ("POST", "/api/login"):  # It uses no such login.
                answer = site.ask(site.keeper, route, headers)
                assert answer.status == 403, route
                assert "Access-Control-Allow-Origin" not in answer.headers
