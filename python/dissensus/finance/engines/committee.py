"""An investment proposal's returns, its weighted score, and the gaps in its evidence."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from dissensus.errors import InputError
from dissensus.finance.engines.returns import Flows, read_flows
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.reading.tables import Place
from dissensus.finance.result import Field, Result, Row, Unit, cite, ratio, rounded, shown, total
from dissensus.finance.workpaper import Workpaper, exact

_POSITIVE = (0, 1e15)
_JUDGED = ("strategic_fit", "evidence_quality", "market_confidence", "execution_risk")
SETTINGS = {
    **{name: Setting("text") for name in ("title", "company", "sponsor", "proposal_type")},
    "investment": Setting("money", others="investment amount", within=_POSITIVE),
    "cash_flows": Setting("money", others="annual cash flows", many=True),
    "discount_rate": Setting("rate", others="hurdle rate,wacc", within=(-0.5, 10)),
    "npv": Setting("money"),
    "irr": Setting("rate"),
    "payback_months": Setting("number", within=_POSITIVE),
    "annual_revenue_uplift": Setting("money"),
    "annual_cost_savings": Setting("money"),
    "gross_margin": Setting("rate", within=(-10, 1)),
    "cac": Setting("money", within=_POSITIVE),
    "ltv": Setting("money"),
    **{name: Setting("number", others=f"{name} score", within=(0, 10)) for name in _JUDGED},
    "strategic_rationale": Setting("text", many=True),
    "key_risks": Setting("text", others="risks", many=True),
    "evidence_items": Setting("text", others="evidence", many=True),
}
# Each criterion's weight, and its mark out of 10 before that is clipped.
_CRITERIA: dict[str, tuple[str, int, str, Callable[[Decimal], Decimal]]] = {
    "npv_ratio": ("NPV", 20, "5 + 10 x NPV / investment", lambda x: 5 + 10 * x),
    "irr": ("IRR", 15, "IRR / 3%", lambda x: x * 100 / 3),
    "payback_months": ("Payback", 10, "10 - months / 6", lambda x: 10 - x / 6),
    "ltv_to_cac": ("LTV to CAC", 10, "2 x LTV / CAC", lambda x: 2 * x),
    "strategic_fit": ("Strategic fit", 15, "as stated", lambda x: x),
    "evidence_quality": ("Evidence quality", 10, "as stated", lambda x: x),
    "market_confidence": ("Market confidence", 10, "as stated", lambda x: x),
    "execution_risk": ("Execution risk", 10, "10 - stated risk", lambda x: 10 - x),
}
_ADVANCE, _REVISE, _FEWEST_ITEMS = 70, 50, 3
_GAPS = "Evidence gaps"

# Each return's label and unit, and how far a stated value may be from the computed one.
_RETURNS: dict[str, tuple[str, Unit, Decimal]] = {
    "npv": ("NPV", "money", Decimal(1)),
    "irr": ("IRR", "rate", Decimal("0.005")),
    "payback_months": ("Payback", "months", Decimal(1)),
}
_FIELDS = (
    *map(Field, ("Criterion", "Rule")),
    Field("Mark", "number", "the rule, kept within 0 to 10"),
    Field("Weight", "count"),
    Field("Points", "number", "mark x weight / 10"),
)

_Known = dict[str, tuple[Decimal | None, list[Place]]]


@exact
def committee(sheets: Sequence[Sheet] = (), **settings: object) -> Result:
    """Score a proposal. Its returns are computed if it has cash flows, and else taken as stated."""
    paper = Workpaper(sheets, SETTINGS, settings)
    flows, stated = read_flows(paper), paper.settings
    paper.close()
    if flows is None and stated["investment"] is None:
        raise InputError("a proposal needs an investment amount or its cash flows")
    paper.findings["Recommendation"] = []
    known: _Known = {name: (stated[name], stated.places(name)) for name in _JUDGED}
    known |= _computed(paper, flows) if flows else _stated(paper)
    multiple, places = ratio(stated["ltv"], stated["cac"]), stated.places("ltv", "cac")
    known["ltv_to_cac"] = multiple, places
    paper.citing(places)("LTV to CAC", multiple, "LTV / CAC", "multiple", unless="not given")
    _score(paper, known)
    paper.find("Rationale", *stated["strategic_rationale"])
    paper.find("Risks", *stated["key_risks"])
    paper.find("Evidence offered", *stated["evidence_items"])
    title = "Investment case" + f": {stated['title']}" * bool(stated["title"])
    return paper.result("committee", title)


def _computed(paper: Workpaper, flows: Flows) -> _Known:
    rate, roots, months = paper.settings["discount_rate"], flows.irrs(), flows.payback()
    npv, irr = None if rate is None else flows.npv(rate), roots[0] if len(roots) == 1 else None
    places = flows.places + paper.settings.places("discount_rate")
    figure = paper.citing(places)
    figure("Investment", flows.outlay, "-(lowest running sum of flows)")
    formula = f"sum of flow / (1 + {shown(rate, 'rate')})^years"
    figure("NPV", npv, formula, unless="needs discount_rate")
    zeros = ", ".join(shown(root, "rate") for root in roots)
    unless = f"NPV is zero at each of {zeros}" if roots else "NPV is never zero"
    figure("IRR", irr, "the yearly rate at which NPV is zero", "rate", unless=unless)
    formula = "months until the running sum of flows stays at or above zero"
    figure("Payback", months, formula, "months", unless="it never pays back")
    values = {"npv": npv, "irr": irr, "payback_months": months}
    for name, (label, unit, slack) in _RETURNS.items():
        value, claimed = values[name], paper.settings[name]
        if claimed is None or (name == "npv" and rate is None):
            continue
        if value is None or abs(claimed - value) > max(slack, abs(value) / 100):
            said, found = shown(claimed, unit), "none" if value is None else shown(value, unit)
            paper.find(_GAPS, f"{label} is stated as {said}, but the cash flows give {found}.")
    if months is None:  # Never paying back is a known and bad answer, not a gap.
        values["payback_months"] = Decimal(60)
    values["npv_ratio"] = ratio(npv, flows.outlay)
    return {name: (value, places) for name, value in values.items()}


def _stated(paper: Workpaper) -> _Known:
    stated, known = paper.settings, {}
    investment = stated["investment"]
    paper.citing((), "investment")("Investment", investment, "as stated")
    for name, (label, unit, _) in _RETURNS.items():
        known[name] = stated[name], stated.places(name)
        figure, formula = paper.citing((), name), "as stated by the sponsor, not computed"
        label = label if label.isupper() else label.lower()
        figure(f"Stated {label}", stated[name], formula, unit, unless="not given")
    known["npv_ratio"] = ratio(stated["npv"], investment), stated.places("npv", "investment")
    paper.find(_GAPS, "There are no cash flows, so NPV, IRR and payback cannot be checked.")

    benefits = ("annual_revenue_uplift", "annual_cost_savings", "gross_margin")
    uplift, savings, margin = (stated[name] for name in benefits)
    if (uplift or savings) and (margin is not None or not uplift):
        months = ratio(12 * investment, (uplift or 0) * (margin or 0) + (savings or 0))
        formula = "12 x investment / (revenue uplift x gross margin + cost savings)"
        figure = paper.citing((), "investment", *benefits)
        figure("Payback at full run rate", months, formula, "months", unless="it never pays back")
        if "payback_months" in stated and (months is None or stated["payback_months"] + 1 < months):
            paper.find(_GAPS, "The stated payback is sooner than the stated benefits allow.")
    return known


def _score(paper: Workpaper, known: _Known) -> None:
    rows, missing = [], 0
    for name, (label, weight, rule, mark_of) in _CRITERIA.items():
        value, places = known[name]
        mark = None if value is None else rounded(min(max(mark_of(value), Decimal(0)), Decimal(10)))
        if mark is None:
            missing += weight
            paper.find(_GAPS, f"{label} is not known, so it earns none of its {weight} points.")
        points = (mark or Decimal(0)) * weight / 10
        rows.append(Row((label, rule, mark, weight, points), cite(places)))
    if (items := len(set(paper.settings["evidence_items"]))) < _FEWEST_ITEMS:
        paper.find(_GAPS, f"Items of evidence: {items}, of the {_FEWEST_ITEMS} expected.")
    if not paper.settings["key_risks"]:
        paper.find(_GAPS, "No risk is named.")

    score, gaps = total(row.cells[-1] for row in rows), len(paper.findings.get(_GAPS, ()))
    figure = paper.citing((place for _, places in known.values() for place in places), "investment")
    figure("Score", score, "sum of mark x weight / 10", "number", remark="out of 100")
    figure("Evidence gaps", gaps, "the gaps listed", "count")
    if (known["npv"][0] or 0) < 0:
        verdict = "Decline: the NPV is negative."
    elif score >= _ADVANCE:
        verdict = "Advance once the evidence gaps are closed." if gaps else "Advance."
    elif score + missing >= _REVISE:
        unmarked = f", with {missing} points unmarked" * bool(missing)
        verdict = f"Revise: the score is below {_ADVANCE}{unmarked}."
    else:
        verdict = f"Decline: the score is below {_REVISE}."
    paper.find("Recommendation", verdict)
    paper.schedule("Score", _FIELDS, rows)
