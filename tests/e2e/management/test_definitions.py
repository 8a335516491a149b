"""Definitions over HTTP, and rabbitmqadmin."""

import json
import subprocess
from pathlib import Path

import pytest

from harness import PASSWORD, USER

from .helpers import names, payloads, publish

ADMIN = Path("/usr/bin/rabbitmqadmin")
TOPOLOGY = {
    "queues": [{"name": "q", "durable": True, "auto_delete": False, "arguments": {}}],
    "bindings": [
        {
            "source": "amq.topic",
            "destination": "q",
            "destination_type": "queue",
            "routing_key": "a.*",
            "arguments": {},
        }
    ],
}


def test_an_export_restores_a_vhost_and_its_users_passwords(api, vhost, add_user):
    user = add_user("management", vhost)
    api.post(f"definitions/{vhost}", TOPOLOGY)
    api.put(f"vhost-limits/{vhost}/max-queues", {"value": 7})
    exported = api.get("definitions")
    api.delete(f"vhosts/{vhost}")
    api.delete(f"users/{user.user}")
    assert api.status("POST", "definitions", exported) == 204
    assert publish(user, vhost, "a.b", exchange="amq.topic")
    assert api.get(f"vhost-limits/{vhost}")[0]["value"] == {"max-queues": 7}


def test_a_vhosts_export_names_no_vhost_and_no_user(api, vhost):
    api.post(f"definitions/{vhost}", TOPOLOGY)
    response = api.call("GET", f"definitions/{vhost}?download=v.json")
    assert response.headers["Content-Disposition"] == "attachment; filename=v.json"
    assert response.json()["bindings"] == TOPOLOGY["bindings"]
    assert names(response.json()["queues"]) == ["q"] and "users" not in response.json()


def test_a_file_is_uploaded_as_a_form(api, vhost):
    form = (
        '--b\r\nContent-Disposition: form-data; name="other"; filename="file"\r\n\r\nx\r\n'
        '--b\r\nContent-Disposition: form-data; name="file"; filename="d.json"\r\n\r\n'
        f"{json.dumps(TOPOLOGY)}\r\n--b--\r\n"
    )
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert api.call("POST", f"definitions/{vhost}", form.encode(), headers).status == 204
    assert publish(api, vhost, "a.b", exchange="amq.topic")


@pytest.mark.warren_only("RabbitMQ keeps the entries before the bad one")
def test_an_invalid_file_changes_nothing_and_the_error_names_the_entry(api, vhost):
    broken = TOPOLOGY | {"bindings": [TOPOLOGY["bindings"][0] | {"source": "missing"}]}
    text = "\ufeff" + json.dumps(broken, indent=1).replace("\n", "\r\n")
    response = api.call("POST", f"definitions/{vhost}", text.encode())
    assert response.status == 400 and response.json()["reason"].startswith("bindings[0] 'q': ")
    assert api.get(f"definitions/{vhost}")["queues"] == []


@pytest.mark.skipif(not ADMIN.exists(), reason="rabbitmqadmin comes with rabbitmq-server")
def test_rabbitmqadmin_declares_publishes_lists_and_exports(api, vhost, tmp_path):
    def admin(words):
        login = f"-H {api.node.endpoint.host} -u {USER} -p {PASSWORD} -V {vhost} -f raw_json"
        command = ["/usr/bin/python3", str(ADMIN), *f"{login} {words}".split()]
        return subprocess.run(command, check=True, capture_output=True, text=True, env={}).stdout

    admin("declare exchange name=x type=topic")
    admin("declare queue name=q durable=true")
    admin("declare binding source=x destination=q routing_key=a.*")
    admin('declare policy name=p pattern=^q definition={"max-length":9} priority=2')
    assert "Message published" in admin("publish exchange=x routing_key=a.b payload=hello")
    assert json.loads(admin("get queue=q"))[0]["payload"] == "hello"
    assert "x" in names(json.loads(admin("list exchanges")))
    assert names(json.loads(admin("list queues name"))) == ["q"]
    admin(f"export {tmp_path}/d.json")
    admin("delete binding source=x destination_type=queue destination=q properties_key=a.*")
    admin("delete queue name=q")
    admin(f"import {tmp_path}/d.json")
    assert publish(api, vhost, "a.b", exchange="x")
    admin("purge queue name=q")
    assert payloads(api, vhost, "q") == []
