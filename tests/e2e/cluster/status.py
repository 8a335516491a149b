"""What a node says about its cluster."""


def status(node):
    return node.ctl.json("cluster_status")


def names(*nodes):
    return sorted(node.name for node in nodes)


def members(node):
    """Disc nodes, RAM nodes and witnesses."""
    found = status(node)
    return found["disk_nodes"], found["ram_nodes"], found["witness_nodes"]


def set_aside(node, occasion):
    return [path for path in status(node)["set_aside"] if f"/before-{occasion}-" in path]


def complaint(node, *words):
    """What a command that must fail says."""
    done = node.run(*words)
    assert done.returncode != 0, f"{words} succeeded: {done.stdout}"
    return done.stderr


def count_downs(cluster):
    """How often the nodes have logged that one of them is down."""
    return sum(node.log().count(" is down") for node in cluster)
