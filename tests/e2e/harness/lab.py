"""Owns the nodes, the network and the files of one test, or of several that share them."""

import secrets
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from .cluster import Cluster
from .isolation import scratch_folder
from .network import Host, Network
from .node import Node

_LOG_LINES_SHOWN = 120


class Lab:
    """A context manager: leaving it kills the nodes and removes their files."""

    open_labs: ClassVar[list["Lab"]] = []

    def __init__(self, sbin: Path, env: Mapping[str, str]) -> None:
        self.nodes: list[Node] = []
        self._sbin = sbin
        self._env = env
        self._cookie = secrets.token_hex(16)
        self._network = Network()
        self.folder = scratch_folder() / self._network.name
        self.folder.mkdir()

    def __enter__(self) -> "Lab":
        Lab.open_labs.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        Lab.open_labs.remove(self)
        problems = self.take_problems()
        logs = self.logs() if problems else ""
        for node in self.nodes:
            node.discard()
        self._network.close()
        shutil.rmtree(self.folder)
        assert not problems, "\n".join([*problems, logs])

    def add_host(self) -> Host:
        """A machine on the nodes' network, for a client that needs one of its own."""
        return self._network.add_host()

    def add_node(self, config: str = "", plugins: Sequence[str] | None = None) -> Node:
        """A node that is not started. Without `plugins` it has no enabled_plugins file."""
        host = self._network.add_host()
        node = Node(self._sbin, host, self.folder / host.name, self._env)
        node.set_cookie(self._cookie)
        node.config_file.write_text(config)
        if plugins is not None:
            (node.home / "enabled_plugins").write_text(f"[{','.join(plugins)}].\n")
        self.nodes.append(node)
        return node

    def start_cluster(
        self, size: int = 3, config: str = "", plugins: Sequence[str] | None = None
    ) -> Cluster:
        """New disc nodes, started and joined, with the administrator USER and no policy."""
        cluster = Cluster([self.add_node(config, plugins) for _ in range(size)])
        cluster.start()
        for node in cluster.others(cluster[0]):
            node.join(cluster[0])
        cluster[0].add_administrator()
        return cluster

    def start_node(self, config: str = "", plugins: Sequence[str] | None = None) -> Node:
        return self.start_cluster(1, config, plugins)[0]

    def take_problems(self) -> list[str]:
        return [problem for node in self.nodes for problem in node.take_problems()]

    def logs(self) -> str:
        """The end of each node's log."""
        return "\n".join(
            line
            for node in self.nodes
            for line in [f"--- {node} ---", *node.log().splitlines()[-_LOG_LINES_SHOWN:]]
        )
