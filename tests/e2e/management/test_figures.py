"""One node's figures. These tests run on RabbitMQ too, whose figures lag: hence the polling."""

from urllib.parse import quote

import pytest

from harness import PASSWORD, Api, becomes, eventually

from .conftest import start_with_api


def counted(*names):
    return {name: int for name in names} | {f"{name}_details": {"rate": float} for name in names}


def typed(kind, names):
    return dict.fromkeys(names.split(), kind)


LENGTHS = counted("messages", "messages_ready", "messages_unacknowledged")
HANDED_OUT = counted(
    *"ack deliver deliver_get deliver_no_ack get get_empty get_no_ack redeliver".split()
)
CHANNEL_STATS = HANDED_OUT | counted("publish", "confirm", "return_unroutable", "drop_unroutable")
CHURN = counted(
    *"connection_created connection_closed channel_created channel_closed".split(),
    *"queue_declared queue_created queue_deleted".split(),
)
OVERVIEW = {
    **typed(str, "management_version rabbitmq_version product_name product_version node"),
    **typed(str, "cluster_name erlang_version rates_mode"),
    **typed(bool, "disable_stats enable_queue_totals"),
    "object_totals": typed(int, "channels connections consumers exchanges queues"),
    "queue_totals": LENGTHS,
    "message_stats": CHANNEL_STATS,
    "churn_rates": CHURN,
    "listeners": [{"node": str, "protocol": str, "ip_address": str, "port": int}],
    "contexts": [typed(str, "node description path port")],
    "exchange_types": [{"name": str, "description": str, "enabled": bool}],
    "sample_retention_policies": {"global": [int], "basic": [int]},
}
NODE = {
    **typed(str, "name type os_pid db_dir rates_mode"),
    **typed(bool, "running mem_alarm disk_free_alarm"),
    **typed(int, "mem_used mem_limit disk_free disk_free_limit fd_used fd_total uptime"),
    **typed(int, "sockets_used sockets_total processors"),
    **CHURN,
    "partitions": list,
    "config_files": list,
}
CONSUMER = {
    **typed(str, "consumer_tag activity_status"),
    **typed(bool, "ack_required active exclusive"),
    "prefetch_count": int,
    "arguments": dict,
    "queue": typed(str, "name vhost"),
    "channel_details": typed(str, "name node user connection_name peer_host")
    | typed(int, "number peer_port"),
}
QUEUE = {
    **typed(str, "name vhost type node state"),
    **typed(bool, "durable auto_delete exclusive"),
    **typed(int, "consumers memory messages_ram messages_persistent message_bytes"),
    **typed(int, "message_bytes_ready message_bytes_unacknowledged"),
    **typed(int, "message_bytes_ram message_bytes_persistent"),
    **typed(dict, "arguments effective_policy_definition"),
    **LENGTHS,
    "message_stats": HANDED_OUT | counted("publish"),
    "consumer_details": [CONSUMER],
}
CONNECTION = {
    **typed(str, "name node user vhost host peer_host state protocol auth_mechanism type"),
    **typed(str, "user_provided_name"),
    **typed(int, "port peer_port channels timeout frame_max channel_max connected_at"),
    **typed(int, "recv_cnt send_cnt send_pend"),
    **counted("recv_oct", "send_oct"),
    "ssl": bool,
    "client_properties": {"capabilities": dict},
}
CHANNEL = {
    **typed(str, "name node user vhost state"),
    **typed(bool, "confirm transactional"),
    **typed(int, "number consumer_count prefetch_count global_prefetch_count acks_uncommitted"),
    **typed(int, "messages_unacknowledged messages_unconfirmed messages_uncommitted"),
    "connection_details": {"name": str, "peer_host": str, "peer_port": int},
    "message_stats": CHANNEL_STATS,
}


def check_shape(value, shape, path=""):
    if isinstance(shape, dict):
        for key, inner in shape.items():
            assert key in value, f"{path}.{key} is missing"
            check_shape(value[key], inner, f"{path}.{key}")
    elif isinstance(shape, list):
        assert value, f"{path} is empty"
        for item in value:
            check_shape(item, shape[0], f"{path}[]")
    else:
        assert type(value) is shape, f"{path} is {value!r}"
    return True


def fields(document, wanted):
    return {key: document.get(key) for key in wanted}


def shows(get, wanted):
    becomes(lambda: fields(get(), wanted), wanted)


@pytest.fixture(scope="module")
def api(make_lab):
    with make_lab() as lab:
        yield Api(start_with_api(lab, "collect_statistics_interval = 200\n"))


@pytest.fixture
def broker(api):
    return api.node


@pytest.fixture
def channel(broker, vhost):
    with broker.connect(vhost, client_properties={"connection_name": "tester"}) as connection:
        yield connection.channel()


def work(channel):
    """Leaves `jobs` with 4 ready and 3 unacked messages of 5 bytes, and one consumer."""
    channel.confirm_delivery()
    channel.queue_declare("jobs", durable=True)
    channel.queue_declare("empty")
    channel.queue_bind("jobs", "amq.direct", "job")
    for _ in range(10):
        channel.basic_publish("amq.direct", "job", b"12345")
    channel.basic_publish("amq.direct", "nowhere", b"")
    channel.basic_get("empty")
    channel.basic_get("jobs", auto_ack=True)
    channel.basic_ack(channel.basic_get("jobs")[0].delivery_tag)
    channel.basic_reject(channel.basic_get("jobs")[0].delivery_tag)
    channel.basic_qos(prefetch_count=3)
    for number, (method, _, _) in enumerate(channel.consume("jobs")):
        if number == 0:
            channel.basic_ack(method.delivery_tag)
        if number == 3:
            break


HANDED_OUT_BY_WORK = {
    "get_no_ack": 1,
    "get": 2,
    "deliver": 4,
    "deliver_no_ack": 0,
    "deliver_get": 7,
    "redeliver": 1,
    "ack": 2,
}


def test_each_kind_of_object_counts_its_share_of_the_traffic(api, vhost, channel):
    work(channel)
    queue = f"queues/{vhost}/jobs"
    lengths = {"messages": 7, "messages_ready": 4, "messages_unacknowledged": 3}
    sizes = {"message_bytes": 35, "message_bytes_ready": 20, "message_bytes_unacknowledged": 15}
    shows(lambda: api.get(queue), lengths | sizes | {"consumers": 1})
    shows(lambda: api.get(queue).get("message_stats", {}), HANDED_OUT_BY_WORK | {"publish": 10})
    shows(lambda: api.get(f"vhosts/{vhost}"), lengths)

    sent = {"publish": 11, "confirm": 11, "drop_unroutable": 1, "get_empty": 1}
    for get in (
        lambda: api.get(f"vhosts/{vhost}"),
        lambda: api.get(f"vhosts/{vhost}/channels")[0],
    ):
        shows(lambda: get().get("message_stats", {}), HANDED_OUT_BY_WORK | sent)
    shows(
        lambda: api.get(f"exchanges/{vhost}/amq.direct").get("message_stats", {}),
        {"publish_in": 11, "publish_out": 10},
    )


@pytest.mark.threads
def test_fields_have_rabbitmqs_names_and_types(broker, api, vhost, channel):
    work(channel)
    for path, shape in {
        "overview": OVERVIEW,
        "nodes": [NODE],
        f"nodes/{broker.name}": NODE,
        f"queues/{vhost}/jobs": QUEUE,
        f"vhosts/{vhost}/connections": [{"name": str}],
        f"vhosts/{vhost}/channels": [CHANNEL],
        f"consumers/{vhost}": [CONSUMER],
    }.items():
        eventually(lambda: check_shape(api.get(path), shape, path))
    name = quote(api.get(f"vhosts/{vhost}/connections")[0]["name"])
    eventually(lambda: check_shape(api.get(f"connections/{name}"), CONNECTION))
    check_shape(api.get(f"connections/{name}/channels"), [CHANNEL])
    check_shape(api.get(f"channels/{name}%20(1)"), CHANNEL | {"consumer_details": [CONSUMER]})
    for missing in (f"queues/{vhost}/x", "connections/x", f"channels/{name}%20(2)"):
        assert api.status("GET", missing) == 404, missing


def test_samples_come_newest_first_at_the_step_asked_for(api, vhost, channel):
    channel.queue_declare("jobs")
    channel.basic_publish("", "jobs", b"")
    path = f"queues/{vhost}/jobs?lengths_age=60&lengths_incr=5&msg_rates_age=600&msg_rates_incr=60"
    becomes(lambda: api.get(path).get("messages"), 1)
    queue = eventually(lambda: "message_stats" in (found := api.get(path)) and found)
    for details, count, step_ms in (
        (queue["messages_details"], 13, 5000),
        (queue["message_stats"]["publish_details"], 11, 60_000),
    ):
        check_shape(details, typed(float, "rate avg avg_rate"))
        times = [sample["timestamp"] for sample in details["samples"]]
        assert times == [times[0] - step_ms * number for number in range(count)]
        assert details["samples"][-1]["sample"] == 0


def test_queues_are_filtered_sorted_and_paged(api, vhost, channel):
    channel.confirm_delivery()
    depths = {"a1": 2, "a2": 0, "A3": 5, "b1": 1, "b2": 3}
    for name, depth in depths.items():
        channel.queue_declare(name, durable=depth > 1, arguments={"x-max-length": 20 - depth})
        for _ in range(depth):
            channel.basic_publish("", name, b"")
    becomes(lambda: {q["name"]: q.get("messages") for q in api.get(f"queues/{vhost}")}, depths)

    def names(query):
        return [queue["name"] for queue in api.get(f"queues/{vhost}?{query}")["items"]]

    assert names("page=1&sort=messages&sort_reverse=true&page_size=2") == ["A3", "b2"]
    assert names("page=2&sort=messages&page_size=2") == ["a1", "b2"]
    assert names("page=1&sort=name&name=b") == ["b1", "b2"]
    assert names("page=1&sort=messages&name=%5Ea&use_regex=true") == ["a2", "a1", "A3"]
    assert names("page=1&sort=arguments.x-max-length&page_size=3") == ["A3", "b2", "a1"]
    assert set(names("page=1&sort=durable&page_size=2")) == {"a2", "b1"}
    page = api.get(f"queues/{vhost}?page=2&page_size=2&name=a&columns=name")
    assert page == {
        "filtered_count": 3,
        "total_count": 5,
        "item_count": 1,
        "items": [{"name": page["items"][0]["name"]}],
        "page": 2,
        "page_count": 2,
        "page_size": 2,
    }
    assert api.status("GET", f"queues/{vhost}?page=9") == 400

    bare = api.get(f"queues/{vhost}?disable_stats=true")[0]
    assert "messages" not in bare and "message_stats" not in bare
    totals = api.get(f"queues/{vhost}?disable_stats=true&enable_queue_totals=true")
    assert {queue["name"]: queue["messages"] for queue in totals} == depths


def test_a_management_user_sees_only_its_own_vhosts_and_connections(broker, api, vhost, channel):
    work(channel)
    broker.ctl("add_user", "clerk", PASSWORD)
    broker.ctl("set_user_tags", "clerk", "management")
    broker.ctl("set_permissions", "clerk", ".*", ".*", ".*")
    clerk = Api(broker, "clerk")
    foreign = quote(eventually(lambda: api.get(f"vhosts/{vhost}/connections"))[0]["name"])
    with broker.connect(user="clerk") as connection:
        connection.channel().queue_declare("own", exclusive=True)
        becomes(lambda: [one["user"] for one in clerk.get("connections")], ["clerk"])
        becomes(lambda: [one["user"] for one in clerk.get("channels")], ["clerk"])
        assert [queue["name"] for queue in clerk.get("queues")] == ["own"]
        assert clerk.get("consumers") == []
        overview = clerk.get("overview")
        assert overview["object_totals"]["queues"] == 1
        assert overview["queue_totals"].get("messages", 0) == 0
        assert "listeners" not in overview
    for path in ("nodes", f"queues/{vhost}", f"connections/{foreign}"):
        assert clerk.status("GET", path) == 401, path
