"""Balances, reputations and witness records, as a ledger has them."""

from dissensus.protocols.synthesis.economy import Economy, Granted, Reversed, Settled, Staked
from dissensus.protocols.synthesis.witnesses import Docketed, Overturned, Reviewed, Witnesses
from dissensus.store.folds import Fold
from dissensus.store.ledger import Ledger


def economy_fold(ledger: Ledger) -> Fold[Economy]:
    return Fold(ledger, "economy", Economy, [Granted, Staked, Settled, Reversed])


def witness_fold(ledger: Ledger) -> Fold[Witnesses]:
    return Fold(ledger, "witness", Witnesses, [Docketed, Reviewed, Overturned])


def read_economy(ledger: Ledger) -> Economy:
    """`balances`, `reputation(agent)`, `reserve`, `fees`, `escrow` and `granted`."""
    return economy_fold(ledger).read()


def read_witnesses(ledger: Ledger) -> Witnesses:
    """`standing(name, now)` and `lean(name)`, for each name in `reviews`."""
    return witness_fold(ledger).read()
