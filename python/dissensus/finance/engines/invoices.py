"""A table of supplier invoices, as the open items in it."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from dissensus.errors import InputError
from dissensus.finance.reading.headings import plain
from dissensus.finance.reading.numbers import common_currency
from dissensus.finance.reading.tables import Place, Schema, Table
from dissensus.finance.workpaper import Workpaper, keys_of, some

INVOICES = Schema(
    {
        "invoice": "invoice id,invoice number,invoice no,bill number",
        "vendor": "supplier,vendor name,supplier name,payee",
        "date": "invoice date,bill date",
        "due": "due date,due on,date due",
        "terms_days": "",
        "terms": "payment terms,payment terms text",
        "amount": "invoice amount,gross amount,total",
        "outstanding": "open amount,open balance,balance due,amount due,balance",
        "paid": "amount paid,paid amount",
        "currency": "ccy,currency code",
        "status": "",
        "priority": "",
    },
    required=("vendor", "amount|outstanding", "due|date"),
    amounts=("amount", "outstanding", "paid"),
    dates=("date", "due"),
    anchors=("date", "due"),
    identity="invoice",
)

Standing = Literal["payable", "held", "closed"]
_STATUSES: dict[Standing, str] = {
    "payable": "open,approved,unpaid,due,overdue,past due,outstanding,awaiting payment,"
    "authorised,posted,partial,partially paid",
    "held": "pending,pending approval,awaiting approval,on hold,hold,held,disputed,blocked,draft",
    "closed": "paid,paid in full,closed,settled,cleared,void,voided,cancelled,canceled,rejected",
}
_STANDING = {plain(name): kind for kind, names in _STATUSES.items() for name in names.split(",")}
_NET = re.compile(r"(?:.*\bnet ?|n/?)?([0-9]{1,3})(?: days)?|(?:due )?(?:up)?on receipt", re.I)
_HIGHEST_PRIORITY = 10


class Invoice(NamedTuple):
    id: str
    vendor: str
    due: date
    amount: Decimal
    currency: str
    held: bool
    priority: int
    place: Place


def standings(table: Table) -> list[Standing]:
    if "status" not in table:
        return ["payable"] * len(table)
    found = [_STANDING.get(status) for status in keys_of(table["status"].texts())]
    if None in found:
        advice = "use open, approved, pending, on hold, disputed, paid or void"
        table["status"].refuse(found.index(None), f"is not a status; {advice}")
    return table["status"].filled(found)


def open_invoices(paper: Workpaper, tables: list[Table]) -> list[Invoice]:
    _refuse_reused_ids(tables)
    invoices: list[Invoice] = []
    for whole in tables:
        table = whole.only([at for at, kind in enumerate(standings(whole)) if kind != "closed"])
        if closed := len(whole) - len(table):
            paper.notes.append(f"{table.sheet.name}: {closed:,} paid or void, so left out.")
        priorities = [1 if value is None else value for value in table["priority"].counts()]
        for at, priority in enumerate(priorities):
            if not 1 <= priority <= _HIGHEST_PRIORITY:
                table["priority"].refuse(at, f"is not from 1 to {_HIGHEST_PRIORITY}")
        amounts, currencies = _owed(table)
        invoices += map(
            Invoice,
            table["invoice"].texts(),
            table["vendor"].texts(),
            _due_dates(paper, table),
            amounts,
            currencies,
            [kind == "held" for kind in standings(table)],
            priorities,
            table.places(),
        )
    if (
        invoices
        and all(invoice.amount <= 0 for invoice in invoices)
        and min(i.amount for i in invoices) < 0
    ):
        raise InputError(
            f"{tables[0].sheet.name}: every amount is negative; write what is owed as positive"
        )
    _note_lookalikes(paper, invoices)
    return _with_settled_currencies(invoices)


def _owed(table: Table) -> tuple[list[Decimal], list[str]]:
    name = "outstanding" if "outstanding" in table else "amount"
    amounts = table.amounts(name)
    if name == "amount":
        paid = table["paid"].money()
        for at, status in enumerate(keys_of(table["status"].texts())):
            if status.startswith("partial") and not paid[at]:
                table["status"].refuse(at, "needs a column for the amount paid or outstanding")
        amounts = [amount - (part or 0) for amount, part in zip(amounts, paid, strict=True)]
    return amounts, [currency or "" for currency in table.currencies(name)]


def _due_dates(paper: Workpaper, table: Table) -> list[date]:
    due = table["due"].dates()
    if blank := [at for at, day in enumerate(due) if day is None]:
        part = table.only(blank)
        terms = zip(
            part["date"].dates(), part["terms_days"].counts(), part["terms"].texts(), strict=True
        )
        for at, (issued, days, text) in zip(blank, terms, strict=True):
            if days is None and (net := _NET.fullmatch(text)):
                days = int(net[1] or 0)
            if issued and days is not None and days < 1000:
                due[at] = issued + timedelta(days)
        named = some([row for _, row in part.places()])
        paper.notes.append(f"{table.sheet.name}: due date = invoice date + terms, in row {named}.")
    return table["due"].filled(due, "; give the due date, or the invoice date and its terms")


def _refuse_reused_ids(tables: list[Table]) -> None:
    seen: dict[tuple[str, str], str] = {}
    for table in tables:
        if table.sheet.conventions.duplicates == "keep":
            continue
        keys = zip(keys_of(table["vendor"].texts()), table["invoice"].texts(), strict=True)
        for at, (vendor, id) in enumerate(keys):
            if id and (earlier := seen.get((vendor, id.casefold()))):
                advice = "delete one, or count both with --duplicates keep"
                table["invoice"].refuse(at, f"is also in {earlier}, from the same vendor; {advice}")
            seen[vendor, id.casefold()] = table.row_name(table.rows[at])


def _note_lookalikes(paper: Workpaper, invoices: list[Invoice]) -> None:
    first: dict[tuple[str, date, Decimal], Invoice] = {}
    alike = [
        f"{invoice.place[0]}:{earlier.place[1]},{invoice.place[1]}"
        for invoice in invoices
        if (earlier := first.setdefault(invoice[1:4], invoice)) is not invoice
    ]
    if alike:
        paper.notes.append(f"The same vendor, due date and amount, counted as two: {some(alike)}.")


def _with_settled_currencies(invoices: list[Invoice]) -> list[Invoice]:
    """A blank or a bare $ joins another currency only if there is just one that it can be."""
    present = {invoice.currency for invoice in invoices}
    settled = {}
    for vague in present:
        fits = {c for c in present - {vague, ""} if not vague or common_currency(c, vague) == c}
        if len(fits) > 1:
            sheet, row = next(invoice.place for invoice in invoices if invoice.currency == vague)
            raise InputError(
                f"{sheet}, row {row}: say whether it is in {' or '.join(sorted(fits))}"
            )
        if fits:
            settled[vague] = fits.pop()
    return [
        i._replace(currency=settled[i.currency]) if i.currency in settled else i for i in invoices
    ]
