"""A table of supplier invoices, as the open items in it."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from dissensus.errors import InputError
from dissensus.finance.reading.columns import synonyms
from dissensus.finance.reading.numbers import common_currency
from dissensus.finance.reading.tables import Place, Schema, Table, some
from dissensus.finance.workpaper import Workpaper

STATUS_HEADINGS = "payment status,status,invoice status,bill status,approval status"
INVOICES = Schema(
    {
        "invoice": "invoice id,invoice number,invoice no,bill number",
        "vendor": "vendor name,supplier name,vendor,supplier,payee",
        "date": "invoice date,bill date,date",
        "due": "due date,due on,date due,due",
        "terms_days": "",
        "terms": "payment terms,payment terms text",
        "amount": "invoice amount,gross amount,total,amount",
        "outstanding": "open amount,open balance,balance due,amount due,balance",
        "paid": "amount paid,paid amount,paid",
        "paid_on": "paid date,date paid",
        "status": STATUS_HEADINGS,
        "priority": "",
    },
    required=("vendor", "amount|outstanding", "due|date"),
    amounts=("amount", "outstanding", "paid"),
    dates=("date", "due", "paid_on"),
    anchors=("date", "due"),
    identity="invoice",
)

_STATUSES = {
    "payable": "open,approved,unpaid,due,overdue,past due,outstanding,awaiting payment,"
    "authorised,posted,partial,partially paid",
    "held": "pending,pending approval,awaiting approval,on hold,hold,held,disputed,blocked,draft",
    "closed": "paid,paid in full,closed,settled,cleared,void,voided,cancelled,canceled,rejected",
}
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


def _standings(table: Table) -> list[str]:
    if "status" in table:
        advice = "use open, approved, pending, on hold, disputed, paid or void"
        return table["status"].choices(synonyms(_STATUSES), f"is not a status; {advice}")
    if "outstanding" in table or "paid" in table:
        return ["payable"] * len(table)
    return ["closed" if day else "payable" for day in table["paid_on"].dates()]


def unpaid(paper: Workpaper, table: Table) -> Table:
    kept = table.where(standing != "closed" for standing in _standings(table))
    if closed := len(table) - len(kept):
        paper.notes.append(f"{table.sheet.name}: {closed:,} paid or void, so left out.")
    return kept


def open_invoices(paper: Workpaper, tables: list[Table]) -> list[Invoice]:
    _refuse_reused_ids(tables)
    invoices: list[Invoice] = []
    for table in (unpaid(paper, whole) for whole in tables):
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
            [kind == "held" for kind in _standings(table)],
            priorities,
            table.places(),
        )
    amounts = [invoice.amount for invoice in invoices]
    if amounts and min(amounts) < 0 >= max(amounts):
        raise InputError(f"{tables[0].sheet.name}: all is negative; write debts as positive")
    _note_lookalikes(paper, invoices)
    return _with_settled_currencies(invoices)


def _owed(table: Table) -> tuple[list[Decimal], list[str]]:
    name = "outstanding" if "outstanding" in table else "amount"
    amounts = table.amounts(name)
    if name == "amount":
        paid = table["paid"].money()
        for at, status in enumerate(table["status"].folded()):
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
    seen: dict[tuple[str, str], Place] = {}
    for table in tables:
        if table.sheet.conventions.duplicates == "keep":
            continue
        rows = zip(table["vendor"].folded(), table["invoice"].texts(), table.places(), strict=True)
        for at, (vendor, id, place) in enumerate(rows):
            if id and (first := seen.setdefault((vendor, id.casefold()), place)) != place:
                table["invoice"].refuse(
                    at,
                    f"is also in {first[0]}, row {first[1]}, from the same vendor; "
                    "delete one, or count both with --duplicates keep",
                )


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
    """A bare $, or a blank in a sheet that names one currency, is the only one that it can be."""
    present = {(invoice.place[0], invoice.currency) for invoice in invoices}
    settled = {}
    for sheet, vague in sorted(present):
        fits = {c for _, c in present if c and (not vague or common_currency(c, vague) == c)}
        fits -= {vague}
        if len(fits) > 1 or (fits and not vague and (sheet, min(fits)) not in present):
            row = next(i.place[1] for i in invoices if (i.place[0], i.currency) == (sheet, vague))
            others = " and ".join(sorted(fits))
            raise InputError(f"{sheet}, row {row}: say its currency; other rows are in {others}")
        if fits:
            settled[vague] = fits.pop()
    return [
        i._replace(currency=settled[i.currency]) if i.currency in settled else i for i in invoices
    ]
