"""scripts/benchmark: a brief run, and the verdicts that it draws from results."""

import json
from pathlib import Path

from harness.control import run_command
from harness.isolation import outer_environment

SCRIPT = str(Path(__file__).resolve().parents[3] / "scripts/benchmark")


def benchmark(results, *words):
    return run_command([SCRIPT, "--results", str(results), *words], outer_environment())


def report_on(tmp_path, *results):
    """The last three cells of each line of the tables, by its first."""
    (tmp_path / "results.json").write_text(json.dumps(results))
    done = benchmark(tmp_path / "results.json", "--report")
    assert done.returncode == 0, done.stderr
    lines = [line.split("|")[1:-1] for line in done.stdout.splitlines() if line.startswith("| ")]
    return {cells[0].strip(): [cell.strip() for cell in cells[-3:]] for cells in lines}


def test_a_run_over_tls_joins_the_results_of_earlier_runs(sbin, tmp_path):
    results = tmp_path / "results.json"
    earlier = {"row": "shape-tls", "broker": "RabbitMQ 3.10.8", "error": "it was not there"}
    results.write_text(json.dumps([earlier]))
    options = f"--rows shape-tls --skip-rabbitmq --warm-up 0 --seconds 3 --sbin {sbin}"
    done = benchmark(results, *options.split(), "--data", str(tmp_path))
    assert done.returncode == 0, done.stderr

    kept, measured = json.loads(results.read_text())
    assert kept == earlier
    assert measured["broker"] == "Warren" and measured["figures"]["rate"] > 0
    assert "RabbitMQ 3.10.8, shape-tls: it was not there" in done.stdout


def test_a_verdict_is_against_the_best_rabbitmq(tmp_path):
    def result(row, broker, rate, cpu_seconds=1.0):
        return {"row": row, "broker": broker, "figures": {"rate": rate, "cpu_seconds": cpu_seconds}}

    verdicts = report_on(
        tmp_path,
        *(result(row, "RabbitMQ 3.10.8", 100) for row in ("1-16b", "1-safe", "shape-tls")),
        result("1-16b", "RabbitMQ 4.2.5", 200),
        result("1-16b", "Warren", 4000),
        result("1-safe", "Warren", 4000),
        result("shape-tls", "Warren", 4000, cpu_seconds=0.5),
        {"row": "1-1k", "broker": "Warren", "error": "a message was lost"},
    )
    assert verdicts["16 B, transient, no acks"] == ["20x", "32x", "**no**"]
    assert verdicts["1 KiB, safe"] == ["40x", "10x", "yes"]
    assert verdicts["TLS"] == ["40x", "1x, 33% CPU", "**no**"]
    assert verdicts["1 KiB, transient, acked"] == ["", "22x", "**no**"]


def test_a_file_of_something_else_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes").write_text("notes")
    done = benchmark(tmp_path / "notes", "--skip-rabbitmq")
    assert done.returncode == 2 and "does not hold results" in done.stderr
    assert (tmp_path / "notes").read_text() == "notes"
