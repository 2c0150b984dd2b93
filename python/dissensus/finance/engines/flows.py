"""The tables of a cash forecast, as an opening balance and flows that each count once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from dissensus.errors import InputError
from dissensus.finance.engines.invoices import standings
from dissensus.finance.reading.tables import Place, Schema, Table
from dissensus.finance.result import total
from dissensus.finance.workpaper import Workpaper, keys_of, some

OPENING = Schema(
    {
        "account": "bank,bank account,name",
        "amount": "balance,opening cash,cash",
        "currency": "ccy",
        "date": "as of",
    },
    required=("amount",),
    amounts=("amount",),
    anchors=("account",),
)
FLOWS = Schema(
    {
        "date": "payment date,pay date,due date",
        "amount": "outstanding,open amount,amount due",
        "party": "vendor,supplier,payee,channel,customer",
        "category": "spend category",
        "type": "",
        "status": "",
        "currency": "ccy",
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
SPENDING = ("payables", "payroll", "outflows")


class Flow(NamedTuple):
    day: date
    amount: Decimal
    party: str
    place: Place


def read_cash(paper: Workpaper) -> tuple[tuple[Decimal, list[Place]], dict[str, list[Flow]]]:
    """The opening cash with its rows, and the flows of each kind."""
    tables = _tables(paper)
    paper.one_currency((table for group in tables.values() for table in group), "amount")
    opening = _opening(paper, tables["opening"])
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


def _opening(paper: Workpaper, tables: list[Table]) -> tuple[Decimal, list[Place]]:
    if (given := paper.settings["opening_cash"]) is not None:
        if tables:
            paper.notes.append(
                f"The opening_cash setting takes the place of {tables[0].sheet.name}."
            )
        return given, paper.settings.places("opening_cash")
    if not any(map(len, tables)):
        raise InputError("give the opening cash: a table named opening_cash, or --opening-cash")
    seen = set()
    for table in tables:
        if len(set(table["date"].cells)) > 1:
            raise InputError(f"{table.sheet.name} has balances for several dates; keep one date")
        for at, account in enumerate(keys_of(table["account"].texts())):
            if account and account in seen:
                table["account"].refuse(at, "has two opening balances")
            seen.add(account)
    amount = total(amount for table in tables for amount in table.amounts("amount"))
    return amount, [place for table in tables for place in table.places()]


def _flows(paper: Workpaper, role: str, tables: list[Table]) -> list[Flow]:
    flows: list[Flow] = []
    for table in tables:
        if role == "payables" and "status" in table:
            unpaid = [at for at, standing in enumerate(standings(table)) if standing != "closed"]
            if settled := len(table) - len(unpaid):
                paper.notes.append(f"{table.sheet.name}: {settled:,} paid or void, so left out.")
            table = table.only(unpaid)
        amounts = table.amounts("amount")
        if total(amounts) < 0:
            if role == "sales" or max(amounts) > 0:
                raise InputError(
                    f"{table.sheet.name} sums to less than zero; write {role} as positive"
                )
            paper.notes.append(
                f"{table.sheet.name} is all negative, and is taken as money paid out."
            )
            amounts = [-amount for amount in amounts]
        if "recurring" in keys_of(table["type"].texts()):
            paper.notes.append(
                f"{table.sheet.name}: a recurring row counts once, on its date. List each payment."
            )
        parties = keys_of(table["party"].texts())
        for at, category in enumerate(keys_of(table["category"].texts())):
            if role == "payroll" or (role != "sales" and category in _ROLES["payroll"]):
                parties[at] = "payroll"
        days = table["date"].filled(table["date"].dates())
        flows += map(Flow, days, amounts, parties, table.places())
    if not flows:
        paper.notes.append(f"There are no {role} rows, so the forecast is without {role}.")
    return flows


def _count_once(paper: Workpaper, flows: dict[str, list[Flow]], roles: Sequence[str]) -> None:
    """Drop each item that an earlier table has too: the same party, date and amount."""
    earlier: dict[tuple[str, Decimal, date], list[Place]] = defaultdict(list)
    # What is only nearly the same: another party that day, or the same party at about that time.
    nearby: dict[tuple[Decimal, date] | tuple[Decimal, str, int], Place] = {}
    twice, alike = [], []
    for role in roles:
        tables = [list(table) for _, table in groupby(flows[role], lambda flow: flow.place[0])]
        flows[role] = []
        for table in tables:
            matched: Counter[tuple[str, Decimal, date]] = Counter()
            kept = []
            for flow in table:
                key, week = (flow.party, flow.amount, flow.day), flow.day.toordinal() // 7
                if flow.amount and matched[key] < len(earlier.get(key, ())):
                    twice.append((flow.place, earlier[key][matched[key]]))
                    matched[key] += 1
                    continue
                kept.append(flow)
                near = [nearby.get((flow.amount, flow.party, week + gap)) for gap in (-1, 0, 1)]
                if other := nearby.get((flow.amount, flow.day)) or next(filter(None, near), None):
                    alike.append((flow.place, other))
            for flow in kept:
                earlier[flow.party, flow.amount, flow.day].append(flow.place)
                nearby[flow.amount, flow.day] = flow.place
                nearby[flow.amount, flow.party, flow.day.toordinal() // 7] = flow.place
            flows[role] += kept
    for pairs, verdict in (
        (twice, "The same, so counted once"),
        (alike, "Alike, but both counted"),
    ):
        if pairs:
            named = [f"{a[0]}:{a[1]} and {b[0]}:{b[1]}" for a, b in pairs]
            paper.notes.append(f"{verdict}: {some(named)}.")
