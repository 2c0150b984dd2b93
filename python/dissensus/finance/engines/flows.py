"""The tables of a cash forecast, as an opening balance and flows that each count once."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from dissensus.errors import InputError
from dissensus.finance.engines.invoices import STATUS_HEADINGS, unpaid
from dissensus.finance.reading.tables import Place, Schema, Table, some
from dissensus.finance.result import cite, total
from dissensus.finance.workpaper import Workpaper

OPENING = Schema(
    {"account": "bank,bank account,name", "amount": "balance,opening cash,cash", "date": "as of"},
    required=("amount",),
    amounts=("amount",),
    anchors=("account",),
)
FLOWS = Schema(
    {
        "date": "payment date,pay date,due date,date",
        "amount": "outstanding,open amount,open balance,balance due,amount due,amount",
        "party": "vendor,supplier,payee,channel,customer",
        "category": "spend category",
        "type": "",
        "status": STATUS_HEADINGS,
    },
    required=("date", "amount"),
    amounts=("amount",),
    dates=("date",),
    anchors=("date",),
)
_ROLES = {
    "opening": {"opening", "balances", "bank"},
    "sales": {"sales", "receipts", "inflows", "collections"},
    "payables": {"ap", "payables", "payable", "bills"},
    "payroll": {"payroll", "salaries", "wages"},
    "outflows": {"outflows", "outflow", "expenses"},
}
_CANCELLED = {"void", "voided", "cancelled", "canceled", "rejected", "lost"}
SPENDING = ("payables", "payroll", "outflows")


class Flow(NamedTuple):
    day: date
    amount: Decimal
    party: str
    place: Place


def read_cash(
    paper: Workpaper, start: date
) -> tuple[tuple[Decimal, list[Place]], dict[str, list[Flow]]]:
    """The opening cash with its rows, and the flows of each kind."""
    tables = _tables(paper)
    paper.one_currency((table for group in tables.values() for table in group), "amount")
    opening = _opening(paper, tables["opening"], start)
    flows = {role: _flows(paper, role, tables[role]) for role in ("sales", *SPENDING)}
    _count_once(paper, flows, ["sales"])
    _count_once(paper, flows, SPENDING)
    return opening, flows


def _tables(paper: Workpaper) -> dict[str, list[Table]]:
    """The flows all have the same columns, so a file's or sheet's name tells which it is."""
    tables: dict[str, list[Table]] = {role: [] for role in _ROLES}
    for sheet in list(paper.unused):
        roles = [role for role, names in _ROLES.items() if sheet.named(names)]
        found = paper.tables(OPENING if roles == ["opening"] else FLOWS, [sheet])
        if found and len(roles) != 1:
            raise InputError(f"{sheet.name}: name it for one of {', '.join(_ROLES)}")
        if roles and not found:
            raise paper.misfit(sheet)
        for table in found:
            tables[roles[0]].append(table)
    paper.close()
    return tables


def _opening(paper: Workpaper, tables: list[Table], start: date) -> tuple[Decimal, list[Place]]:
    if "opening_cash" in paper.settings:
        paper.notes += [f"The opening_cash setting replaces {t.sheet.name}." for t in tables]
        return paper.settings["opening_cash"], paper.settings.places("opening_cash")
    if not tables:
        raise InputError("give the opening cash: a table named opening_cash, or --opening-cash")
    seen = set()
    for table in tables:
        # What moved between an older balance and the start would be in no week.
        for at, day in enumerate(table["date"].dates()):
            if day not in (None, start, start - timedelta(1)):
                table["date"].refuse(at, f"is not the forecast's first day, {start}, or its eve")
        for at, account in enumerate(table["account"].folded()):
            if account and account in seen:
                table["account"].refuse(at, "has two opening balances")
            seen.add(account)
    amount = total(amount for table in tables for amount in table.amounts("amount"))
    return amount, [place for table in tables for place in table.places()]


def _flows(paper: Workpaper, role: str, tables: list[Table]) -> list[Flow]:
    flows: list[Flow] = []
    for table in tables:
        if role == "payables":
            table = unpaid(paper, table)
        else:
            kept = [status not in _CANCELLED for status in table["status"].folded()]
            if void := kept.count(False):
                paper.notes.append(f"{table.sheet.name}: {void:,} cancelled, so left out.")
            table = table.where(kept)
        amounts = table.amounts("amount")
        name = table.sheet.name
        if total(amounts) < 0:
            if role == "sales" or max(amounts) > 0:
                raise InputError(f"{name} sums to less than zero; write {role} as positive")
            paper.notes.append(f"{name} is all negative, and is taken as money paid out.")
            amounts = [-amount for amount in amounts]
        if "recurring" in set(table["type"].folded()):
            paper.notes.append(f"{name}: a recurring row counts once. List each of its payments.")
        parties = table["party"].folded()
        for at, category in enumerate(table["category"].folded()):
            if role == "payroll" or (role != "sales" and category in _ROLES["payroll"]):
                parties[at] = "payroll"
        days = table["date"].filled(table["date"].dates())
        flows += map(Flow, days, amounts, parties, table.places())
    if not flows:
        paper.notes.append(f"There are no {role} rows, so the forecast is without {role}.")
    return flows


def _count_once(paper: Workpaper, flows: dict[str, list[Flow]], roles: Sequence[str]) -> None:
    """Drop each item that an earlier table has too: its date and amount, and no other party."""
    earlier: dict[Decimal, list[Flow]] = defaultdict(list)
    twice, alike = [], []
    for role in roles:
        tables = [list(table) for _, table in groupby(flows[role], lambda flow: flow.place[0])]
        flows[role] = []
        for table in tables:
            same_day: dict[tuple[Decimal, date], dict[str, list[Flow]]] = {}
            same_week: dict[tuple[Decimal, str, int], Flow] = {}
            for amount in earlier.keys() & {flow.amount for flow in table if flow.amount}:
                for old in earlier[amount]:
                    same_day.setdefault((amount, old.day), {}).setdefault(old.party, []).append(old)
                    for gap in (-1, 0, 1):
                        same_week[amount, old.party, old.day.toordinal() // 7 + gap] = old
            kept = []
            for flow in table:
                parties = same_day.get((flow.amount, flow.day), {})
                fitting = (flow.party, "") if flow.party else sorted(parties.keys() - {"payroll"})
                if found := next(filter(None, map(parties.get, fitting)), None):
                    twice.append((flow, found.pop()))
                    continue
                kept.append(flow)
                near = same_week.get((flow.amount, flow.party, flow.day.toordinal() // 7))
                if other := next((left[0] for left in parties.values() if left), near):
                    alike.append((flow, other))
            for flow in kept:
                earlier[flow.amount].append(flow)
            flows[role] += kept
    for pairs, fate in ((twice, "The same, so counted once"), (alike, "Alike, but both counted")):
        if named := [" and ".join(cite([one.place, other.place])) for one, other in pairs]:
            paper.notes.append(f"{fate}: {some(named)}.")
