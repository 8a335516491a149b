"""Runs real nodes of Warren or RabbitMQ, each on a host of its own in a private network.

    def test_a_survivor_takes_over(cluster):
        cluster.set_policy("mirror", ".*", {"ha-mode": "all"})
        cluster[0].connect().channel().queue_declare("orders", durable=True)
        cluster.await_in_sync("orders").primary.kill()
        eventually(lambda: cluster.placement("orders").primary is not cluster[0])
"""

from .api import Api
from .cluster import Cluster, Placement
from .endpoint import PASSWORD, USER, Endpoint
from .lab import Lab
from .node import Node
from .waiting import PATIENCE_SECONDS, becomes, eventually

__all__ = [
    "PASSWORD",
    "PATIENCE_SECONDS",
    "USER",
    "Api",
    "Cluster",
    "Endpoint",
    "Lab",
    "Node",
    "Placement",
    "becomes",
    "eventually",
]
