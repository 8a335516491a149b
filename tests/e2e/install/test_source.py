"""Building and installing from the source."""

import os
import secrets
import shutil
import subprocess

import pytest

from harness import Cluster

from .machine import PATH, REPOSITORY, Machine, succeed, survive_a_failover, user_id_of


@pytest.mark.large
def test_a_fresh_clone_installs_nodes_that_survive_a_failover(lab, real_root, tmp_path):
    clone, image = tmp_path / "clone", Machine()
    succeed("git", "clone", "--quiet", f"file://{REPOSITORY}", clone)
    caching = {"CCACHE_BASEDIR": str(clone), "CCACHE_NOHASHDIR": "1"}
    succeed(clone / "scripts/build", env={**os.environ, **caching})
    succeed("cmake", "--install", clone / "build/release", "--prefix", image.path("/opt/warren"))
    shutil.rmtree(clone)

    cluster, cookie = Cluster([lab.add_node() for _ in range(3)]), secrets.token_hex()
    for node in cluster:
        machine = Machine(image)
        machine.write("/etc/hosts", "".join(f"{n.host.address} {n.host.name}\n" for n in cluster))
        machine.run("install", "--directory", "--owner=nobody", "/home/nobody")
        env = {
            "PATH": f"/opt/warren/bin:/opt/warren/lib/warren/sbin:{PATH}",
            "HOME": "/home/nobody",
            "RABBITMQ_ERLANG_COOKIE": cookie,
        }
        machine.host(node, "nobody", ["rabbitmq-server"], "nobody", env)
    cluster.start()
    for node in cluster.others(cluster[0]):
        node.join(cluster[0])
        assert user_id_of(node.pid) != 0
    survive_a_failover(cluster)


def test_the_build_refuses_an_include_against_the_layers(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")

    def complaint():
        command = ["cmake", "--build", tmp_path / "build", "--target", "warren_top"]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.stdout if done.returncode != 0 else ""

    write(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.25)
        project(layers CXX)
        include({REPOSITORY}/cmake/layers.cmake)
        add_subdirectory(src)""",
    )
    write("src/CMakeLists.txt", (REPOSITORY / "src/CMakeLists.txt").read_text())
    for name, uses in {"bottom": "", "middle": "USES bottom", "top": "USES middle"}.items():
        write(f"src/{name}/CMakeLists.txt", f"warren_layer({name} {uses})")
        write(f"src/{name}/part.h", "")
        write(f"src/{name}/part.cpp", '#include "bottom/part.h"')
    succeed("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "build")
    assert complaint() == ""

    for spelling in ('"top/part.h"', "<top/part.h>", '"../top/part.h"'):
        write("src/middle/part.h", f"#include {spelling}")
        assert "src/middle/part.h includes top/part.h" in complaint()
    write("src/middle/CMakeLists.txt", "warren_layer(middle USES bottom top)")
    assert "src/middle is in a cycle" in complaint()
