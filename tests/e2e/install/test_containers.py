"""The Dockerfile, the Compose file and the StatefulSet, without a container engine.

Each container is made from what those files say, out of namespaces and an overlay.
"""

import contextlib
import json
import re
import secrets
import signal
import subprocess
from dataclasses import replace

import pika
import psutil
import pytest
import yaml

from harness import Cluster, Endpoint, becomes, eventually
from harness.control import run_command

from .machine import REPOSITORY, Machine, expect_payments, publish_payments, succeed, user_id_of

CONTAINERS = REPOSITORY / "packaging/containers"
PASSWORD = "the password"
_LAST_STAGE = (REPOSITORY / "Dockerfile").read_text().replace("\\\n", "").split("\nFROM ")[-1]


def instruction(name):
    """The first of that name in the Dockerfile's last stage."""
    return re.search(f"^{name} (.*)", _LAST_STAGE, re.MULTILINE)[1]


@pytest.fixture(scope="module")
def image(real_root, package):
    assert package.match(instruction("COPY").split()[1].removeprefix("/warren/"))
    machine = Machine()
    machine.run("sh", "-c", instruction("RUN"))
    machine.install(package)
    return machine


class Container:
    def __init__(self, lab, image, host_name, env, user=instruction("USER")):
        self.node, self.machine = lab.add_node(), Machine(image)
        self.node.host.run("hostname", host_name)
        self.node.name = env.get("RABBITMQ_NODENAME", f"rabbit@{host_name}")
        self._user = user
        env = {**dict([instruction("ENV").split("=")]), **env}
        program = json.loads(instruction("ENTRYPOINT")) + json.loads(instruction("CMD"))
        self.machine.host(self.node, user, program, user, env)
        self.node.launcher = ["unshare", "--pid", "--kill-child"]

    @property
    def process(self):
        [first] = psutil.Process(self.node.pid).children()
        return first

    def passes(self, probe):
        command = [*self.node.host.enter, *self.machine.enter(self._user), *probe]
        return run_command(command, self.node.env).returncode == 0

    def is_healthy(self):
        return self.passes(json.loads(instruction("HEALTHCHECK").partition(" CMD ")[2]))

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.node.await_exit() == 0


def connect(endpoint):
    return pika.BlockingConnection(replace(endpoint, user="admin", password=PASSWORD).parameters())


def test_as_process_one_it_keeps_to_its_limits_reaps_orphans_and_stops(lab, image):
    container = Container(lab, image, "alone", {})
    container.machine.write("/sys/fs/cgroup/cpu.max", "50000 100000\n")
    container.machine.write("/sys/fs/cgroup/memory.max", "2000000000\n")
    container.node.launch()
    eventually(container.is_healthy)
    assert "(shards: 1," in container.node.log()
    assert container.node.ctl.json("status")["vm_memory_high_watermark_limit"] == 800_000_000
    assert user_id_of(container.process.pid) == int(instruction("USER").split(":")[0])
    assert not list(container.machine.path("/var/log/warren").iterdir())

    orphan = "sleep 600 >/dev/null 2>&1 &"
    succeed("nsenter", "--pid", f"--target={container.process.pid}", "sh", "-c", orphan)
    [adopted] = container.process.children()
    adopted.kill()
    becomes(container.process.children, [])
    container.stop()


@contextlib.contextmanager
def running(*command, env=None):
    with subprocess.Popen(command, env=env) as process:
        try:
            yield
        finally:
            process.kill()


def mount_files(machine, service):
    for source, target, *_ in (volume.split(":") for volume in service["volumes"]):
        if source.startswith("."):
            machine.write(target, (CONTAINERS / source).read_text())
        else:
            assert target == instruction("VOLUME")


@contextlib.contextmanager
def balancer(lab, service, hosts):
    """HAProxy, which finds the nodes through a name server, as it does in an engine."""
    host, machine = lab.add_host(), Machine()
    mount_files(machine, service)
    machine.write("/etc/resolv.conf", "nameserver 127.0.0.11\n")
    machine.write("/names", hosts)
    here = [*host.enter, *machine.enter()]
    dns = "dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --addn-hosts=/names"
    haproxy = "/usr/sbin/haproxy -db -q -n 100 -f /usr/local/etc/haproxy/haproxy.cfg"
    with running(*here, *dns.split(), "--listen-address=127.0.0.11", "--bind-interfaces"):
        with running(*here, *haproxy.split(), env=service["environment"]):
            yield Endpoint(host.address)


def connect_when_routed(proxy):
    def attempt():
        with contextlib.suppress(pika.exceptions.AMQPConnectionError):
            return connect(proxy)

    return eventually(attempt)


def test_the_compose_file_makes_a_cluster_behind_haproxy(lab, image):
    variables = {"WARREN_COOKIE": secrets.token_hex(), "WARREN_PASSWORD": PASSWORD}
    text = (CONTAINERS / "compose.yaml").read_text()
    text = re.sub(r"\$\{(\w+):\?.*?\}", lambda found: variables[found[1]], text)
    services = yaml.safe_load(text)["services"]
    haproxy = services.pop("haproxy")
    containers = {
        name: Container(lab, image, service["hostname"], service["environment"])
        for name, service in services.items()
    }
    hosts = "".join(f"{each.node.host.address} {name}\n" for name, each in containers.items())
    for name, container in containers.items():
        mount_files(container.machine, services[name])
        container.machine.write("/etc/hosts", hosts)
        container.node.launch()
    cluster = Cluster([container.node for container in containers.values()])

    with balancer(lab, haproxy, hosts) as proxy:
        for container in containers.values():
            eventually(container.is_healthy)
        publish_payments(cluster, connect_when_routed(proxy))
        cluster.placement("payments").primary.kill()
        expect_payments(connect_when_routed(proxy))


class StatefulSet:
    def __init__(self, lab, image):
        documents = yaml.safe_load_all((CONTAINERS / "kubernetes.yaml").read_text())
        self._objects = {(each["kind"], each["metadata"]["name"]): each for each in documents}
        self._secret = {"cookie": secrets.token_hex(), "password": PASSWORD}
        self._spec = self._objects["StatefulSet", "warren"]["spec"]
        self._pod = self._spec["template"]["spec"]
        [self._container] = self._pod["containers"]
        assert self._objects["Service", self._spec["serviceName"]]["spec"][
            "publishNotReadyAddresses"
        ]
        self._hosts = {}
        self.pods = [self._make_pod(lab, image, n) for n in range(self._spec["replicas"])]

    def _environment(self, pod_name):
        env = {}
        for variable in self._container["env"]:
            source = variable.get("valueFrom", {})
            if "secretKeyRef" in source:
                value = self._secret[source["secretKeyRef"]["key"]]
            elif "fieldRef" in source:
                value = {"metadata.name": pod_name}[source["fieldRef"]["fieldPath"]]
            else:
                value = re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], variable["value"])
            env[variable["name"]] = value
        return env

    def _make_pod(self, lab, image, number):
        name = f"warren-{number}"
        user = "{runAsUser}:{runAsGroup}".format(**self._pod["securityContext"])
        pod = Container(lab, image, name, self._environment(name), user)
        pod.machine.write("/etc/hosts", "")
        volumes = {volume["name"]: volume for volume in self._pod["volumes"]}
        mounts = {mount["mountPath"]: mount["name"] for mount in self._container["volumeMounts"]}
        for path, volume in {**mounts, "/etc/hosts": ""}.items():
            if source := volumes.get(volume, {}).get("configMap"):
                for file, text in self._objects["ConfigMap", source["name"]]["data"].items():
                    pod.machine.write(f"{path}/{file}", text)
            succeed("mount", "--bind", pod.machine.path(path), pod.machine.path(path))
        assert self._container["securityContext"]["readOnlyRootFilesystem"]
        succeed("mount", "-o", "remount,bind,ro", pod.machine.root)
        return pod

    def _publish_names(self):
        for pod in self.pods:
            with open(pod.machine.path("/etc/hosts"), "w") as hosts:
                hosts.writelines(self._hosts.values())

    def _is_alive(self, pod):
        ports = {port["name"]: port["containerPort"] for port in self._container["ports"]}
        port = ports[self._container["livenessProbe"]["tcpSocket"]["port"]]
        return pod.node.endpoint.at(port).is_open()

    def is_ready(self, pod):
        return pod.passes(self._container["readinessProbe"]["exec"]["command"])

    def start_in_order(self):
        """Each pod waits for the one before to be ready: the harder of the two policies."""
        self._hosts.clear()
        for number, pod in enumerate(self.pods):
            name = f"warren-{number}.{self._spec['serviceName']}"
            self._hosts[name] = f"{pod.node.host.address} {name}\n"
            self._publish_names()
            pod.node.launch()
            eventually(lambda: self._is_alive(pod) and self.is_ready(pod))
        for pod in self.pods:
            eventually(lambda: self.is_ready(pod))
            assert pod.node.endpoint.is_open()


def test_the_stateful_set_starts_in_order_however_it_was_stopped(lab, image):
    stateful_set = StatefulSet(lab, image)
    pods = stateful_set.pods
    cluster = Cluster([pod.node for pod in pods])
    stateful_set.start_in_order()
    publish_payments(cluster, connect(cluster[0].endpoint))

    # The last to stop, which the others then wait for, is the last to start.
    for pod in pods:
        pod.stop()
    stateful_set.start_in_order()
    cluster.await_in_sync("payments")

    processes = [pod.process for pod in pods]
    cluster.kill()
    eventually(lambda: not any(process.is_running() for process in processes))
    stateful_set.start_in_order()
    expect_payments(connect(cluster[0].endpoint))

    cluster[0].ctl("stop_app")
    assert not stateful_set.is_ready(pods[0])
    assert {json.loads(line)["level"] for line in cluster[0].log().splitlines()} >= {"info"}
