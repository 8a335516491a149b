"""The Debian packages. No systemd runs: the tests do what the unit tells it to."""

import configparser
import secrets
import shlex
import socket

import pytest

from harness import PATIENCE_SECONDS, Cluster, eventually

from .machine import Machine, succeed, survive_a_failover, user_id_of

UNIT = "/lib/systemd/system/warren.service"
COOKIE = "/var/lib/warren/.erlang.cookie"


class Service:
    """The package's node on a machine of its own. Root gives the commands."""

    def __init__(self, lab, image):
        self.node, self.machine = lab.add_node(), Machine(image)
        unit = configparser.ConfigParser(interpolation=None)
        unit.read(self.machine.path(UNIT))
        self.unit = unit["Service"]
        self._notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._notices.settimeout(PATIENCE_SECONDS)
        self._notices.bind(str(self.machine.path("/notify")))
        self.machine.path("/notify").chmod(0o666)
        self._heard = []
        run_folder = f"/run/{self.unit['RuntimeDirectory']}"
        self.machine.run("install", "--directory", f"--owner={self.unit['User']}", run_folder)
        # Root's own cookie is not the node's.
        self.machine.write("/root/.erlang.cookie", "another")
        self.machine.host(
            self.node,
            self.unit["User"],
            shlex.split(self.unit["ExecStart"]),
            "root",
            {"HOME": "/root", "NOTIFY_SOCKET": "/notify"},
        )

    def configure_cluster(self, nodes, cookie):
        hosts = "".join(f"{node.host.address} {node.host.name}\n" for node in nodes)
        self.machine.write("/etc/hosts", hosts)
        lines = [f"classic_config.nodes.{n} = {node.name}" for n, node in enumerate(nodes)]
        lines.append("target_cluster_size_hint = 2")
        config = "".join(f"cluster_formation.{line}\n" for line in lines)
        self.machine.write("/etc/warren/conf.d/cluster.conf", config)
        self.machine.write("/cookie", cookie)
        self.machine.run("install", "--owner=warren", "--mode=400", "/cookie", COOKIE)

    def notices_until(self, wanted):
        while not any(wanted in notice for notice in self._heard):
            self._heard.append(self._notices.recv(4096).decode())
        return "\n".join(self._heard)

    def start(self):
        self.node.launch()
        self.notices_until("READY=1")


def test_packaged_nodes_tell_systemd_their_state_and_survive_a_failover(lab, installed):
    services = [Service(lab, installed) for _ in range(3)]
    cluster, cookie = Cluster([service.node for service in services]), secrets.token_hex()
    for service in services:
        service.configure_cluster(cluster, cookie)

    cluster[0].launch()
    assert "READY" not in services[0].notices_until("waiting for its configured peers")
    assert services[0].unit["TimeoutStartSec"] == "infinity"
    cluster[1].launch()
    cluster[2].launch()
    for service in services:
        service.notices_until("READY=1")
        assert service.node.endpoint.is_open() and user_id_of(service.node.pid) != 0

    survive_a_failover(cluster)
    survivor = next(service for service in services if service.node.running)
    survivor.node.stop()
    survivor.notices_until("STOPPING=1")


def test_it_runs_beside_a_broker_that_has_rabbitmqs_ports_and_files(lab, installed):
    service = Service(lab, installed)
    service.machine.write("/etc/rabbitmq/rabbitmq.conf", "not_for = warren")
    service.machine.write("/etc/rabbitmq/rabbitmq-env.conf", "NODENAME=$(not for warren)")
    service.machine.write("/etc/hosts", f"127.0.0.1 {service.node.host.name}\n")
    service.machine.run("sed", "-i", "/NODE_PORT/s/^#//", "/etc/warren/warren-env.conf")
    service.machine.run("sed", "-i", "/tcp.port/s/^#//", "/etc/warren/warren.conf")
    with service.node.host.entered():
        taken = [socket.create_server(("", port)) for port in (5672, 15672, 15692, 25672)]
    service.start()
    ports = {listener["port"] for listener in service.node.ctl.json("status")["listeners"]}
    assert ports == {5673, 15673, 15693, 25673}
    for holder in taken:
        holder.close()


def test_roots_commands_find_a_peer_port_that_only_the_settings_name(lab, installed):
    service = Service(lab, installed)
    service.machine.write("/etc/hosts", f"127.0.0.1 {service.node.host.name}\n")
    ports = "".join(f"distribution.listener.port_range.{end} = 26000\n" for end in ("min", "max"))
    service.machine.write("/etc/warren/conf.d/port.conf", ports)
    service.start()
    assert 26000 in {listener["port"] for listener in service.node.ctl.json("status")["listeners"]}


def test_a_nodes_life_from_its_first_start_to_a_purge(lab, installed, package):
    service = Service(lab, installed)
    machine, node = service.machine, service.node
    machine.write("/etc/hosts", f"127.0.0.1 {node.host.name}\n")
    service.start()
    node.ctl("add_vhost", "kept")
    for secret in (COOKIE, "/etc/warren/warren.conf", f"/var/log/warren/{node.name}.log"):
        assert "Permission denied" in machine.attempt("cat", secret, user="nobody").stderr
        machine.run("cat", secret, user="warren")

    log = machine.path(f"/var/log/warren/{node.name}.log")
    succeed(*node.host.enter, *machine.enter(), "logrotate", "--force", "/etc/logrotate.d/warren")
    assert "reopened" in log.read_text() and "starts" not in log.read_text()
    machine.run("env", f"MAINPID={node.pid}", *shlex.split(service.unit["ExecReload"]))
    eventually(lambda: log.read_text().count("reopened") == 2)

    machine.write("/etc/warren/warren.conf", "heartbeat = 7\n")
    assert "systemctl restart" in machine.install(package)
    assert machine.path("/etc/warren/warren.conf").read_text() == "heartbeat = 7\n"
    node.stop()
    node.ctl("force_boot")
    node.start()
    assert ["kept"] in node.ctl.table("list_vhosts")
    node.stop()

    assert "kept in /var/lib/warren" in machine.dpkg("--purge", "warren")
    assert machine.path(f"/var/lib/warren/{node.name}/current").is_dir()
    assert not machine.path("/etc/warren").exists() and not log.parent.exists()


def test_only_removal_stops_the_service_and_nothing_starts_it(real_root, package):
    machine = Machine()
    machine.path("/run/systemd/system").mkdir(parents=True, exist_ok=True)
    for name in ("systemctl", "deb-systemd-invoke"):
        machine.write(f"/usr/bin/{name}", '#!/bin/sh\necho "$@" >>/asked\n')
        machine.path(f"/usr/bin/{name}").chmod(0o755)
    machine.install(package)
    machine.install(package)
    assert set(machine.path("/asked").read_text().splitlines()) == {"--system daemon-reload"}
    assert not list(machine.path("/etc/systemd/system").glob("*/warren.service"))
    machine.dpkg("--remove", "warren")
    assert "stop warren.service" in machine.path("/asked").read_text()


def test_the_second_package_takes_rabbitmqs_names(lab, installed, commands_package):
    service = Service(lab, installed)
    machine, node = service.machine, service.node
    assert "rabbitmq-server" in succeed("dpkg-deb", "--field", commands_package, "Conflicts")
    # Its own scripts would look for a running RabbitMQ.
    machine.run("sh", "-c", "rm -f /var/lib/dpkg/info/rabbitmq-server.p*rm")
    machine.dpkg("--remove", "rabbitmq-server")
    machine.install(commands_package)
    machine.write("/etc/hosts", f"127.0.0.1 {node.host.name}\n")
    machine.host(node, "root", ["rabbitmq-server"], "root", {})
    node.start()
    assert user_id_of(node.pid) != 0
    for name in ("rabbitmqctl", "rabbitmq-diagnostics", "rabbitmq-queues", "rabbitmq-upgrade"):
        assert "Ping succeeded" in succeed(*node.host.enter, *machine.enter(), name, "ping")
    assert machine.run("realpath", "/lib/systemd/system/rabbitmq-server.service").endswith(
        UNIT + "\n"
    )


def test_systemd_finds_no_fault_with_the_unit(installed):
    assert Machine(installed).run("systemd-analyze", "verify", UNIT) == ""


def test_the_manual_page_has_every_command(installed):
    page = Machine(installed).run("env", "MANWIDTH=200", "man", "--warnings", "warren")
    assert "warning:" not in page
    for text in ("ctl join_cluster [options] <member>", "--witness", "--persistent", "--nodes"):
        assert text in page


COMPLETERS = {
    "bash": """source /usr/share/bash-completion/completions/warren
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _warren
        printf '%s\\n' "${{COMPREPLY[@]}}" """,
    "zsh": """fpath=(/usr/share/zsh/vendor-completions); autoload _warren
        _describe() {{ print -l -- ${{(M)${{${{(P)2}}%%:*}}:#$PREFIX*}} }}
        words=({line}); CURRENT=$#words; PREFIX=$words[-1]; _warren""",
    "fish": "complete --do-complete '{line}' | cut --fields=1",
}


@pytest.mark.parametrize("shell", COMPLETERS)
def test_shells_complete_commands_options_and_columns(installed, shell):
    machine = Machine(installed)
    for line, wanted in {
        "warren ser": "server",
        "warren perf --persi": "--persistent",
        "warren ctl -n hare join": "join_cluster",
        "warren ctl join_cluster --wit": "--witness",
        "warren ctl list_queues name --form": "--formatter",
        "warren ctl list_queues wanted": "wanted_copies",
    }.items():
        script = COMPLETERS[shell].format(line=line)
        assert machine.run(shell, "-c", script).split() == [wanted]


@pytest.mark.large
def test_lintian_has_no_warning(package, commands_package):
    succeed("lintian", "--allow-root", "--fail-on=error,warning", package, commands_package)
