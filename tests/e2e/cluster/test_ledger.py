"""The other tests mean something only if the ledger notices each broken promise."""

import pytest

from .clients import Pulse
from .ledger import Ledger, Stamp, Witness

FIRST, SECOND = Stamp(0, 0), Stamp(0, 1)
SURVIVOR, VICTIM = "survivor", "victim"


@pytest.fixture
def ledger():
    """It has two confirmed messages."""
    ledger = Ledger()
    stream = ledger.open_stream("orders")
    for _ in range(2):
        ledger.confirm(ledger.publish(stream))
    return ledger


@pytest.mark.parametrize(
    "deliveries, findings",
    [
        ([(FIRST, VICTIM, False), (SECOND, SURVIVOR, False), (FIRST, SURVIVOR, True)], {}),
        ([(FIRST, SURVIVOR, True), (SECOND, SURVIVOR, False), (FIRST, VICTIM, False)], {}),
        ([(FIRST, SURVIVOR, False)], {"lost": [SECOND]}),
        ([(SECOND, SURVIVOR, False), (FIRST, SURVIVOR, False)], {"reordered": [FIRST]}),
        (
            [(FIRST, VICTIM, False), (FIRST, SURVIVOR, False), (SECOND, SURVIVOR, False)],
            {"repeated without redelivered": [FIRST]},
        ),
        (
            [(FIRST, SURVIVOR, False), (SECOND, SURVIVOR, False), (FIRST, SURVIVOR, True)],
            {"repeated although a survivor had it": [FIRST]},
        ),
    ],
)
def test_the_ledger_finds_exactly_what_went_wrong(ledger, deliveries, findings):
    witnesses = {SURVIVOR: Witness(SURVIVOR), VICTIM: Witness(VICTIM, disturbed=True)}
    for stamp, consumer, redelivered in deliveries:
        ledger.deliver(witnesses[consumer], "orders", stamp.body(), redelivered)
    assert ledger.findings(drained=True) == findings


@pytest.mark.parametrize(
    "queue, body",
    [
        ("orders", Stamp(0, 2).body()),
        ("orders", Stamp(1, 0).body()),
        ("orders", FIRST.body()[:-1]),
        ("orders", b""),
        ("payments", FIRST.body()),
    ],
    ids=["never sent", "unknown sender", "cut short", "empty", "wrong queue"],
)
def test_a_message_that_was_not_sent_like_that_is_invented(ledger, queue, body):
    ledger.deliver(Witness(SURVIVOR), queue, body, False)
    expected = {"invented": [(queue, body[:40])], "lost": [FIRST, SECOND]}
    assert ledger.findings(drained=True) == expected


def test_an_unconfirmed_message_may_be_missing(ledger):
    ledger.publish(0)
    assert ledger.findings(drained=True) == {"lost": [FIRST, SECOND]}


def test_trouble_counts_only_until_the_clients_node_is_meant_to_fail(ledger):
    witness = Witness(SURVIVOR)
    ledger.upset(witness, "nack")
    witness.disturbed = True
    ledger.upset(witness, "closed")
    assert ledger.findings(drained=False) == {"survivor upset": [(SURVIVOR, "nack")]}


def test_a_gap_runs_from_the_first_wait_and_other_queues_do_not_end_it():
    pulse = Pulse()
    pulse.await_confirm("slow", 10)
    pulse.await_confirm("quick", 11)
    pulse.on_confirm("quick", 12)
    pulse.await_confirm("slow", 13)
    pulse.on_confirm("slow", 14)
    pulse.await_confirm("slow", 30)
    pulse.on_confirm("slow", 31)
    assert pulse.gap_seconds_max == 4
