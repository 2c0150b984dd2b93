"""Ageing, and which invoices to pay with the cash available."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from math import ceil, lcm
from typing import NamedTuple

from dissensus.errors import InputError
from dissensus.finance.engines.invoices import INVOICES, Invoice, open_invoices
from dissensus.finance.engines.knapsack import choose
from dissensus.finance.reading.numbers import common_currency
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.reading.tables import Table
from dissensus.finance.result import Field, Result, Row, cite, total
from dissensus.finance.workpaper import Workpaper, exact

SETTINGS = {
    "cash": Setting("money", others="cash available", many=True, within=(0, 1e15)),
    "as_of": Setting("date", others="as of date"),
    "horizon": Setting("count", 30, "horizon days", (0, 3650)),
    "time_limit": Setting("number", Decimal(10), within=(0, 3600)),
}
_EDGES = (0, 30, 60, 90)
_BUCKETS = ("not overdue", "1-30 days", "31-60 days", "61-90 days", "over 90 days")
_WEIGHT = "priority x (1 + days from the due date to the horizon's end)"
_AGEING = (
    Field("Currency"),
    Field("Overdue", "text", "as-of date - due date"),
    Field("Invoices", "count"),
    Field("Amount", "money"),
)
_INVOICES = (
    *map(Field, ("Invoice", "Vendor", "Due")),
    Field("Days late", "count", "as-of date - due date"),
    Field("Currency"),
    Field("Amount", "money"),
    Field("Decision", "text", f"maximise the sum of amount x {_WEIGHT}"),
)


class _Book(NamedTuple):
    """The open invoices in one currency."""

    paper: Workpaper
    invoices: list[Invoice]
    suffix: str
    """Tells its figures from those of another currency."""

    def sum(self, label: str, part: list[Invoice], formula: str, *settings: str) -> None:
        figure = self.paper.citing((i.place for i in part or self.invoices), *settings)
        count = f"{len(part):,} invoice{'s' * (len(part) != 1)}"
        figure(label + self.suffix, total(i.amount for i in part), formula, remark=count)


@exact
def payables(sheets: Sequence[Sheet], **settings: object) -> Result:
    """Age the open invoices, and choose those to pay. Each currency stands alone."""
    paper = Workpaper(sheets, SETTINGS, settings)
    tables = paper.required(INVOICES)
    invoices = open_invoices(paper, tables)
    today = _as_of(paper, tables)
    books: dict[str, list[Invoice]] = defaultdict(list)
    for invoice in sorted(invoices, key=lambda i: (i.currency, i.due, i.id, i.vendor, i.amount)):
        books[invoice.currency].append(invoice)
    available = _cash(paper, list(books))
    deadline = time.monotonic() + float(paper.settings["time_limit"])
    ageing, rows = [], []
    for done, (currency, open_items) in enumerate(books.items()):
        cash, named = available.get(currency, (None, None))
        paper.currency = currency or named
        book = _Book(paper, open_items, f" in {currency}" * (len(books) > 1))
        ageing += _age(book, today)
        if cash is None:
            decisions = ["held" * invoice.held for invoice in open_items]
            paper.notes.append(f"Nothing is chosen{book.suffix}: give the cash with --cash.")
        else:
            seconds = (deadline - time.monotonic()) / (len(books) - done)
            decisions = _plan(book, today, cash, seconds)
        for i, decision in zip(open_items, decisions, strict=True):
            late = max((today - i.due).days, 0)
            cells = (i.id, i.vendor, str(i.due), late, currency, i.amount, decision)
            rows.append(Row(cells, (f"{i.place[0]}:{i.place[1]}",)))
    if not invoices:
        figure = paper.citing(place for table in tables for place in table.places())
        figure("Open payables", 0, "sum of unpaid invoices")
    if any(invoice.amount < 0 for invoice in invoices):
        paper.notes.append("Credit notes reduce what is open, but are not set against any payment.")
    paper.schedule("Ageing", _AGEING, ageing)
    paper.schedule("Invoices", _INVOICES, rows)
    return paper.result("payables", f"Payables, as of {today}")


def _as_of(paper: Workpaper, tables: list[Table]) -> date:
    """The clock is never read, so that the same files always give the same result."""
    today: date | None = paper.settings["as_of"]
    if today is None:
        today = max((day for table in tables for day in table["date"].dates() if day), default=None)
        if today is None:
            raise InputError("give the day on which to age the invoices with --as-of")
        paper.notes.append(f"Aged as of {today}, the latest invoice date; --as-of names another.")
    return today


def _cash(paper: Workpaper, currencies: list[str]) -> dict[str, tuple[Decimal, str | None]]:
    """For each of the invoices' currencies, the cash given and the currency that it named."""
    available: dict[str, tuple[Decimal, str | None]] = {}
    if not (column := paper.settings.columns.get("cash")) or not currencies:
        return available
    for at, named in enumerate(column.currencies()):
        fits = [c for c in currencies if not (named and c) or common_currency(c, named)]
        if len(fits) != 1:
            example = f"--cash '{paper.settings['cash'][at]} {currencies[0]}'"
            column.refuse(at, f"must name one currency of {' and '.join(currencies)}: {example}")
        if fits[0] in available:
            column.refuse(at, "is a second amount for the same currency")
        available[fits[0]] = paper.settings["cash"][at], named
    return available


def _age(book: _Book, today: date) -> list[Row]:
    buckets: list[list[Invoice]] = [[] for _ in _BUCKETS]
    for invoice in book.invoices:
        buckets[bisect_left(_EDGES, (today - invoice.due).days)].append(invoice)
    overdue = [invoice for bucket in buckets[1:] for invoice in bucket]
    held = [invoice for invoice in book.invoices if invoice.held]
    book.sum("Open payables", book.invoices, "sum of unpaid invoices")
    book.sum("Overdue payables", overdue, f"sum of those due before {today}", "as_of")
    book.sum("Held payables", held, "sum of those pending, on hold or disputed")
    rows = []
    for name, group in zip(_BUCKETS, buckets, strict=True):
        cells = (book.invoices[0].currency, name, len(group), total(i.amount for i in group))
        rows.append(Row(cells, cite(i.place for i in group)))
    return rows


def _plan(book: _Book, today: date, cash: Decimal, seconds: float) -> list[str]:
    """A decision for each invoice."""
    paper, invoices, horizon = book.paper, book.invoices, book.paper.settings["horizon"]

    def barred(invoice: Invoice) -> str:
        if invoice.amount <= 0:
            return "credit" if invoice.amount else "paid"
        return "held" if invoice.held else "not due" * ((invoice.due - today).days > horizon)

    decisions = [barred(invoice) or "defer" for invoice in invoices]
    due = [(at, invoice) for at, invoice in enumerate(invoices) if decisions[at] == "defer"]
    scale = lcm(*{invoice.amount.as_integer_ratio()[1] for _, invoice in due})
    costs = [int(invoice.amount * scale) for _, invoice in due]
    weights = [i.priority * (1 + horizon + (today - i.due).days) for _, i in due]
    choice = choose(costs, weights, int(cash * scale), seconds)
    for at in choice.chosen:
        decisions[due[at][0]] = "pay"

    paid = [invoice for at, invoice in due if decisions[at] == "pay"]
    deferred = [invoice for at, invoice in due if decisions[at] == "defer"]
    late, given = [i for i in deferred if i.due < today], ("cash", "as_of", "horizon")
    paper.citing((), "cash")(f"Cash available{book.suffix}", cash, "as given")
    book.sum("To pay", paid, f"sum of those that maximise amount x {_WEIGHT}", *given)
    book.sum("Deferred", deferred, f"sum of those due within {horizon} days and not paid", *given)
    book.sum("Overdue and deferred", late, "sum of the deferred that are overdue", *given)
    figure = paper.citing((invoice.place for invoice in invoices), *given)
    left = cash - total(invoice.amount for invoice in paid)
    figure(f"Cash left{book.suffix}", left, "cash available - to pay")
    gap, remark = Decimal(0), "proved best"
    if choice.value < choice.bound:
        # Rounded up, so that a plan that is not proved best never shows a gap of zero.
        gap = Decimal(ceil((choice.bound - choice.value) * Decimal(10**4) / choice.bound)) / 10**4
        remark = "not proved best"
    formula = "1 - the plan's worth / the bound on any plan's"
    figure(f"Optimality gap{book.suffix}", gap, formula, "rate", remark=remark)
    return decisions
