"""Ageing, and which invoices to pay with the cash available."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from dissensus.errors import InputError
from dissensus.finance.engines.invoices import INVOICES, Invoice, open_invoices
from dissensus.finance.engines.knapsack import choose
from dissensus.finance.reading.numbers import common_currency
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.reading.tables import Table
from dissensus.finance.result import Field, Result, Row, cite, ratio, shown, total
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
    for done, (currency, book) in enumerate(books.items()):
        paper.currency = currency or available.get(currency, (0, None))[1]
        paper.qualifier = currency if len(books) > 1 else ""
        ageing += _age(paper, book, today)
        if currency in available:
            seconds = (deadline - time.monotonic()) / (len(books) - done)
            decisions = _plan(paper, book, today, available[currency][0], seconds)
        else:
            decisions = ["held" if invoice.held else "" for invoice in book]
            paper.notes.append(
                f"Nothing is chosen{f' in {currency}' * bool(currency)}: "
                "give the cash available with --cash."
            )
        for i, decision in zip(book, decisions, strict=True):
            late = max((today - i.due).days, 0)
            cells = (i.id, i.vendor, str(i.due), late, currency, i.amount, decision)
            rows.append(Row(cells, (f"{i.place[0]}:{i.place[1]}",)))
    if not invoices:
        everything = cite(place for table in tables for place in table.places())
        paper.figure("open", "Open payables", 0, "money", "sum of unpaid invoices", everything)
    if any(invoice.amount < 0 for invoice in invoices):
        paper.notes.append("Credit notes reduce what is open, but are not set against any payment.")
    fields = [Field("Currency"), Field("Overdue", "text", "as-of date - due date")]
    paper.schedule(
        "Ageing", [*fields, Field("Invoices", "count"), Field("Amount", "money")], ageing
    )
    fields = [
        Field("Invoice"),
        Field("Vendor"),
        Field("Due"),
        Field("Days late", "count", "as-of date - due date"),
    ]
    fields += [
        Field("Currency"),
        Field("Amount", "money"),
        Field("Decision", "text", f"maximise the sum of amount x {_WEIGHT}"),
    ]
    paper.schedule("Invoices", fields, rows)
    return paper.result("payables", f"Payables as of {today}")


def _as_of(paper: Workpaper, tables: list[Table]) -> date:
    """The clock is never read, so that the same files always give the same result."""
    today: date | None = paper.settings["as_of"]
    if today is None:
        today = max((day for table in tables for day in table["date"].dates() if day), default=None)
        if today is None:
            raise InputError("give the day on which to age the invoices with --as-of")
        paper.notes.append(
            f"Aged as of {today}, the latest invoice date; --as-of names another day."
        )
    return today


def _cash(paper: Workpaper, currencies: list[str]) -> dict[str, tuple[Decimal, str | None]]:
    """For each of the invoices' currencies, the cash given and the currency that it named."""
    column = paper.settings.columns.get("cash")
    available: dict[str, tuple[Decimal, str | None]] = {}
    for at, named in enumerate(column.currencies() if column and currencies else ()):
        assert column
        fits = [c for c in currencies if not (named and c) or common_currency(c, named)]
        if len(fits) != 1:
            listed = " and ".join(currencies)
            example = f"--cash '{paper.settings['cash'][at]} {currencies[0]}'"
            column.refuse(
                at, f"must name one currency of the invoices, which are in {listed}: {example}"
            )
        if fits[0] in available:
            column.refuse(at, "is a second amount for the same currency")
        available[fits[0]] = paper.settings["cash"][at], named
    return available


def _sum(
    paper: Workpaper,
    name: str,
    label: str,
    invoices: list[Invoice],
    formula: str,
    book: list[Invoice],
    *settings: str,
) -> None:
    sources = paper.cite_settings(*settings, rows=(i.place for i in invoices or book))
    count = f"{len(invoices):,} invoice{'s' * (len(invoices) != 1)}"
    paper.figure(
        name, label, total(i.amount for i in invoices), "money", formula, sources, remark=count
    )


def _age(paper: Workpaper, book: list[Invoice], today: date) -> list[Row]:
    buckets: list[list[Invoice]] = [[] for _ in _BUCKETS]
    for invoice in book:
        buckets[bisect_left(_EDGES, (today - invoice.due).days)].append(invoice)
    overdue = [invoice for bucket in buckets[1:] for invoice in bucket]
    _sum(paper, "open", "Open payables", book, "sum of unpaid invoices", book)
    _sum(
        paper,
        "overdue",
        "Overdue payables",
        overdue,
        f"sum of those due before {today}",
        book,
        "as_of",
    )
    _sum(
        paper,
        "held",
        "Held payables",
        [i for i in book if i.held],
        "sum of those pending, on hold or disputed",
        book,
    )
    return [
        Row(
            (book[0].currency, name, len(group), total(i.amount for i in group)),
            cite(i.place for i in group),
        )
        for name, group in zip(_BUCKETS, buckets, strict=True)
    ]


def _plan(
    paper: Workpaper, book: list[Invoice], today: date, cash: Decimal, seconds: float
) -> list[str]:
    """A decision for each invoice."""
    horizon = paper.settings["horizon"]
    decisions = [
        "credit"
        if i.amount <= 0
        else "held"
        if i.held
        else "not due"
        if (i.due - today).days > horizon
        else "defer"
        for i in book
    ]
    due = [at for at, decision in enumerate(decisions) if decision == "defer"]
    scale = 10 ** max(
        (-int(book[at].amount.normalize().as_tuple().exponent) for at in due), default=0
    )
    scale = max(scale, 1)
    costs = [int(book[at].amount * scale) for at in due]
    weights = [book[at].priority * (1 + horizon + (today - book[at].due).days) for at in due]
    choice = choose(costs, weights, int(cash * scale), seconds)
    for at in choice.chosen:
        decisions[due[at]] = "pay"

    paid = [book[due[at]] for at in choice.chosen]
    deferred = [book[at] for at in due if decisions[at] == "defer"]
    given = ("cash", "as_of", "horizon")
    paper.figure("cash", "Cash available", cash, "money", "as given", paper.cite_settings("cash"))
    formula = f"sum of the invoices that maximise amount x {_WEIGHT}, within the cash"
    _sum(paper, "pay", "To pay", paid, formula, book, *given)
    _sum(
        paper,
        "deferred",
        "Deferred",
        deferred,
        f"sum of those due within {horizon} days and not paid",
        book,
        *given,
    )
    late = [invoice for invoice in deferred if invoice.due < today]
    _sum(
        paper,
        "overdue_deferred",
        "Overdue and deferred",
        late,
        "sum of the deferred that are overdue",
        book,
        *given,
    )
    sources = paper.cite_settings(*given, rows=(invoice.place for invoice in book))
    left = cash - total(invoice.amount for invoice in paid)
    paper.figure("cash_left", "Cash left", left, "money", "cash available - to pay", sources)
    proved = choice.value == choice.bound
    # Rounded up, so that a plan that is not proved best never shows a gap of zero.
    gap = (
        Decimal(0)
        if proved
        else max(
            ratio(choice.bound - choice.value, choice.bound) or Decimal(0), Decimal("0.000001")
        )
    )
    remark = "proved best" if proved else "not proved best"
    paper.figure(
        "gap",
        "Optimality gap",
        gap,
        "rate",
        "1 - the plan's worth / the bound on any plan's",
        sources,
        remark=remark,
    )
    if not proved:
        most = shown(max(gap, Decimal("0.0001")), "rate")
        paper.notes.append(
            f"The search stopped at its limit. The plan fits the cash, "
            f"and is within {most} of the best."
        )
    return decisions
