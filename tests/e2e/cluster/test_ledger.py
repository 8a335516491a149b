"""The other tests mean something only if the ledger notices each broken promise."""

import pytest

from .ledger import Delivery, Ledger, Stamp

FIRST, SECOND = Stamp(0, 1), Stamp(0, 2)
SURVIVOR, VICTIM = 1, 2


@pytest.mark.parametrize(
    "deliveries, findings",
    [
        ([(FIRST, VICTIM, False), (SECOND, SURVIVOR, False), (FIRST, SURVIVOR, True)], {}),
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
def test_the_ledger_finds_exactly_what_went_wrong(deliveries, findings):
    ledger = Ledger({FIRST, SECOND}, [Delivery(*delivery) for delivery in deliveries])
    assert ledger.findings(undisturbed=[SURVIVOR]) == findings
