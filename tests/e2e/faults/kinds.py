"""The kinds of fault. Each one strikes, lasts a while, and is undone."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness import Cluster, Node

PEER_PORT = 25672


@dataclass(frozen=True)
class Strike:
    cluster: Cluster
    nodes: Sequence[Node]  # In random order. Victims are taken from the front.
    seconds: float
    random: random.Random

    def last(self) -> None:
        time.sleep(self.seconds)


@dataclass(frozen=True)
class Fault:
    help: str
    victims: int  # The clients of the other nodes must notice nothing but a pause.
    inflict: Callable[[Strike], None]
    rolls: bool = False  # It strikes every node in turn.


def _kill(strike: Strike) -> None:
    strike.nodes[0].kill()
    strike.last()
    strike.nodes[0].start()


def _freeze(strike: Strike) -> None:
    strike.nodes[0].pause()
    strike.last()
    strike.nodes[0].resume()


def _partition(strike: Strike) -> None:
    strike.cluster.cut_off(strike.nodes[0])
    strike.last()
    strike.cluster.heal()


def _one_way(strike: Strike) -> None:
    victim, *others = (node.host for node in strike.nodes)
    # TCP needs both directions, unless only the connections that one side opens are dropped.
    port = strike.random.choice([None, PEER_PORT])
    if strike.random.choice([True, False]):
        victim.ignore(others, port)
    else:
        for other in others:
            other.ignore([victim], port)
    strike.last()
    strike.cluster.heal()


def _partial(strike: Strike) -> None:
    one, other = (node.host for node in strike.nodes[:2])
    one.ignore([other])
    other.ignore([one])
    strike.last()
    strike.cluster.heal()


def _reset(strike: Strike) -> None:
    strike.nodes[0].host.reset_connections(node.host for node in strike.nodes[1:])


def _kill_all(strike: Strike) -> None:
    strike.cluster.kill()
    for node in strike.nodes:
        node.launch()
        time.sleep(strike.random.uniform(0, strike.seconds / len(strike.nodes)))
    for node in strike.nodes:
        node.await_serving()


def _overlap(strike: Strike) -> None:
    first, second = strike.nodes[:2]
    if strike.random.choice([True, False]):
        strike.cluster.cut_off(first)
    else:
        first.pause()
    time.sleep(strike.seconds / 2)
    second.kill()
    time.sleep(strike.seconds / 2)
    strike.cluster.heal()
    first.resume()
    # The first node is now catching up, perhaps with no primary to do it from.
    time.sleep(strike.random.uniform(0, 1))
    second.start()


def _restart(strike: Strike) -> None:
    strike.nodes[0].restart()


FAULTS = {
    "kill": Fault("kill -9 of one node", 1, _kill),
    "freeze": Fault("SIGSTOP of one node", 1, _freeze),
    "partition": Fault("one node is cut off from the others", 1, _partition),
    "one-way": Fault("packets to one node, or from it, are dropped", 1, _one_way),
    "partial": Fault("two nodes are cut off from each other, but not the third", 2, _partial),
    "reset": Fault("one node's peer connections are reset", 0, _reset),
    "kill-all": Fault("kill -9 of all nodes at once", 3, _kill_all),
    "overlap": Fault("one node is killed while another is frozen or cut off", 3, _overlap),
    "rolling": Fault("a clean restart of each node in turn", 1, _restart, rolls=True),
}
