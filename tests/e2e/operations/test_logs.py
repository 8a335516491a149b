"""What an operator reads in the log, and how it is set up."""

import json
import signal
from datetime import datetime

from harness import eventually


def await_line(node, text):
    eventually(lambda: text in node.log())


def test_a_failover_of_many_queues_takes_a_few_lines(cluster, tmp_path):
    victim, survivor, _ = cluster
    queues = [{"name": f"q{n}", "vhost": "/", "durable": True} for n in range(300)]
    (tmp_path / "queues.json").write_text(json.dumps({"queues": queues}))
    cluster.set_policy("mirror", "^q", {"ha-mode": "all"})
    victim.ctl("import_definitions", str(tmp_path / "queues.json"))
    victim.connect().channel().queue_declare("unmirrored", durable=True)
    lines_before = survivor.log().count("\n")

    victim.kill()
    await_line(survivor, f"[warning] node {victim.name} is down")
    await_line(survivor, f"failover from {victim.name} (node down): ")
    await_line(
        survivor, "no primary for queue 'unmirrored' in vhost '/'; too few in-sync copies of 300"
    )
    troubled = len(survivor.log())
    victim.start()
    await_line(survivor, f"{victim.name} caught up with ")
    eventually(lambda: "every queue has a primary and all its copies" in survivor.log()[troubled:])
    assert survivor.log().count("\n") - lines_before < 30

    victim.ctl("set_disk_free_limit", "1000000GB")
    await_line(survivor, f"node {victim.name} has a disk alarm")


def test_each_output_has_its_own_level_and_format(lab):
    node = lab.start_node("log.console.level = warning\nlog.file.formatter = json")
    file = node.home / f"log/{node.name}.log"
    node.ctl("add_vhost", 'a "quoted" \\ é')
    assert node.run("set_log_level", "loud").returncode == 65
    assert "[info]" not in node.log()

    node.ctl("set_log_level", "info")
    node.ctl.permit_all("tester", 'a "quoted" \\ é')
    node.connect('a "quoted" \\ é').close()
    await_line(node, "[info] connection")
    node.stop()
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    assert all(datetime.fromisoformat(line["time"]).tzinfo for line in lines)
    assert lines[0]["level"] == "info" and f"starts {node.name}" in lines[0]["msg"]
    assert any(line["msg"].endswith("""vhost 'a "quoted" \\ é'""") for line in lines)


def test_a_renamed_file_is_reopened_or_else_kept(lab):
    node = lab.start_node("log.console = false")
    file = node.home / f"log/{node.name}.log"
    first = file.rename(file.with_suffix(".1"))
    node.send_signal(signal.SIGHUP)
    eventually(lambda: file.exists() and "reopened" in file.read_text())
    assert "starts" in first.read_text() and node.log() == ""

    second = file.rename(file.with_suffix(".2"))
    file.mkdir()
    assert node.run("rotate_logs").returncode == 70
    assert "keeping the old log file" in second.read_text()
    file.rmdir()
    node.ctl("rotate_logs")
    node.stop()
    assert "the broker has stopped" in file.read_text()
