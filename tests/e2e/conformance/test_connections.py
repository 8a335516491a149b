"""The handshake, heartbeats, and the life of connections and channels."""

import re
import socket
from dataclasses import replace

import pytest
from pika.data import encode_table
from pika.spec import Access, Basic, Channel, Connection, Queue

from harness import Endpoint, wire

from .amqp import Closed, refused


def amqplain(**fields):
    pieces = []
    encode_table(pieces, fields)
    return b"".join(pieces)[4:]


def test_the_broker_announces_itself_as_rabbitmq_3(client):
    start = client.greet().start
    assert (start.version_major, start.version_minor) == (0, 9)
    assert start.server_properties["product"] == "RabbitMQ"
    assert re.fullmatch(r"3\.1\d\.\d+", start.server_properties["version"])
    assert start.server_properties["cluster_name"]
    assert {b"PLAIN", b"AMQPLAIN"} <= set(start.mechanisms.split())
    assert start.locales == b"en_US"


@pytest.mark.warren_only("only Warren has two names")
def test_warren_gives_the_reference_version_and_its_own_name(client):
    properties = client.greet().start.server_properties
    assert properties["version"].startswith("3.13.")
    assert "Warren" in properties["information"]


def test_all_nine_capabilities_are_announced(client):
    names = """publisher_confirms exchange_exchange_bindings basic.nack consumer_cancel_notify
        connection.blocked consumer_priorities authentication_failure_close per_consumer_qos
        direct_reply_to"""
    announced = client.greet().start.server_properties["capabilities"]
    assert announced == dict.fromkeys(names.split(), True)


def test_the_offered_limits_are_rabbitmqs(client):
    tune = client.greet().log_in()
    assert (tune.channel_max, tune.frame_max, tune.heartbeat) == (2047, 131072, 60)


def test_amqplain_logs_in(client, broker):
    response = amqplain(LOGIN=broker.near.user, PASSWORD=broker.near.password)
    client.connect(mechanism="AMQPLAIN", response=response).channel().sync()


@pytest.mark.warren_only("RabbitMQ hangs up without a reason")
@pytest.mark.parametrize("fields", [{}, {"LOGIN": "someone"}, {"PASSWORD": "something"}], ids=str)
def test_amqplain_with_missing_keys_is_an_ordinary_refusal(client, fields):
    with refused(403, "ACCESS_REFUSED", closes="connection"):
        client.greet().log_in("AMQPLAIN", amqplain(**fields))


@pytest.mark.parametrize("wrong", ["user", "password"])
def test_wrong_credentials_are_refused_alike(client, wrong):
    text = "ACCESS_REFUSED - Login was refused using authentication mechanism PLAIN"
    with refused(403, text, closes="connection"):
        client.greet(**{wrong: "wrong"}).log_in()


def test_a_client_that_did_not_ask_for_the_reason_is_only_hung_up_on(client):
    with pytest.raises(ConnectionError):
        client.greet(password="wrong").log_in(capabilities=())


@pytest.mark.parametrize("mechanism", ["EXTERNAL", "UNHEARD-OF"])
def test_a_mechanism_that_was_not_offered_does_not_log_in(client, mechanism):
    connection = client.greet()
    assert mechanism.encode() not in connection.start.mechanisms
    with pytest.raises((ConnectionError, Closed)):
        connection.log_in(mechanism, "", capabilities=())


def test_a_missing_vhost_is_not_allowed(client):
    with refused(530, "NOT_ALLOWED - vhost nowhere not found", Connection.Open, "connection"):
        client.greet(vhost="nowhere").open()


@pytest.mark.parametrize("tuning", [{"frame_max": 4095}, {"frame_max": 1 << 20}], ids=str)
def test_a_frame_size_outside_the_limits_is_not_accepted(client, tuning):
    with pytest.raises((ConnectionError, Closed)):
        client.connect(**tuning)


@pytest.mark.warren_only("RabbitMQ reads 0 as more than its own limit")
def test_channel_max_zero_leaves_the_brokers_limit(client):
    client.connect(channel_max=0).channel(2047).sync()


def test_no_more_channels_open_than_were_negotiated(client):
    connection = client.connect(channel_max=2)
    connection.channel()
    connection.channel()
    with refused(530, "NOT_ALLOWED", closes="connection"):
        connection.channel()


def test_update_secret_is_answered(client, broker):
    connection = client.connect()
    secret = broker.near.password.encode()
    update = b"\0\x0a\0\x46" + len(secret).to_bytes(4, "big") + secret + b"\x07renewal"
    connection.wire.send(wire.Frame(wire.METHOD, 0, update))
    assert connection.wire.receive() == wire.Frame(wire.METHOD, 0, b"\0\x0a\0\x47")
    connection.channel().sync()


def test_heartbeats_come_to_a_client_that_only_publishes(client):
    channel = client.connect(heartbeat=2).channel()
    # Each publish is this client's only sign of life, and all of them outlast two intervals.
    for _ in range(4):
        channel.send_messages("nowhere", "alive")
        assert channel.connection.wire.receive() == wire.Frame(wire.HEARTBEAT, 0, b"")
    channel.sync()


def test_a_silent_client_is_dropped_and_its_messages_return(client, channel, queue):
    channel.publish(queue, "held")
    silent = client.channel(heartbeat=1)
    assert silent.get(queue)
    silent.connection.wire.read_until_hung_up()
    assert channel.await_message(queue).redelivered


def test_a_clean_close_is_answered_and_ends_the_socket(client):
    connection = client.connect()
    connection.channel()
    assert connection.call(Connection.Close(200, "bye", 0, 0)).NAME == "Connection.CloseOk"
    connection.wire.socket.shutdown(socket.SHUT_WR)
    assert connection.wire.read_until_hung_up() == b""


def test_a_channel_error_spares_the_other_channels_and_frees_the_number(client):
    connection = client.connect()
    failing, other = connection.channel(), connection.channel()
    with refused(404):
        failing.depth("missing")
    other.sync()
    connection.channel(failing.number).sync()


def test_a_closing_channel_ignores_all_but_the_close_handshake(client):
    channel = client.connect().channel()
    late = client.name()
    channel.send(Queue.Declare(queue="missing", passive=True))
    channel.expect(Channel.Close)
    channel.send(Basic.Ack(99))
    channel.send(Queue.Declare(queue=late))
    channel.send_messages(late, "late")
    channel.send(Channel.CloseOk())
    channel.connection.channel(channel.number).sync()
    assert not client.exists(late)


def test_closes_that_cross_are_both_answered(client):
    channel = client.connect().channel()
    channel.send(Queue.Declare(queue="missing", passive=True))
    channel.expect(Channel.Close)
    channel.send(Channel.Close(200, "", 0, 0))
    channel.send(Channel.CloseOk())
    channel.expect(Channel.CloseOk)
    channel.connection.channel().sync()


def test_flow_can_be_switched_on_but_not_off(channel):
    assert channel.call(Channel.Flow(True)).active
    with refused(540, "NOT_IMPLEMENTED - active=false", Channel.Flow, "connection"):
        channel.call(Channel.Flow(False))


def test_access_request_gets_a_ticket(channel):
    assert channel.call(Access.Request()).ticket == 1


def test_an_operator_can_close_connections(client, broker):
    vhost = client.vhost()
    connection = client.connect(vhost)
    broker.ctl("close_all_connections", "-p", vhost.vhost, "maintenance")
    with refused(320, "CONNECTION_FORCED - maintenance", closes="connection"):
        connection.reply()


@pytest.mark.parametrize("loopback", ["127.0.0.1", "::1"])
def test_guest_logs_in_over_loopback_on_ipv4_and_ipv6(client, broker, loopback):
    with broker.cluster[0].host.entered():
        connection = client.greet(Endpoint(loopback, user="guest", password="guest"))
    connection.open().channel().sync()


def test_guest_does_not_log_in_from_elsewhere(client, broker):
    with refused(403, "ACCESS_REFUSED", closes="connection"):
        client.connect(replace(broker.cluster[0].endpoint, user="guest", password="guest"))
