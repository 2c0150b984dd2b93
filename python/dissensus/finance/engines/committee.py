"""An investment proposal's returns, its weighted score, and the gaps in its evidence."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from dissensus.errors import InputError
from dissensus.finance.engines.returns import Flows, read_flows
from dissensus.finance.reading.settings import Setting
from dissensus.finance.reading.sheets import Sheet
from dissensus.finance.result import Field, Result, Row, Unit, ratio, rounded, shown, total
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

_Known = dict[str, tuple[Decimal | None, tuple[str, ...]]]


@exact
def committee(sheets: Sequence[Sheet] = (), **settings: object) -> Result:
    """Score a proposal. Its returns are computed if it has cash flows, and else taken as stated."""
    paper = Workpaper(sheets, SETTINGS, settings)
    flows, stated = read_flows(paper), paper.settings
    paper.close()
    if flows is None and stated["investment"] is None:
        raise InputError("a proposal needs an investment amount or its cash flows")
    paper.findings["Recommendation"] = []
    known: _Known = {name: (stated[name], paper.cite_settings(name)) for name in _JUDGED}
    known |= _computed(paper, flows) if flows else _stated(paper)
    known["ltv_to_cac"] = ratio(stated["ltv"], stated["cac"]), paper.cite_settings("ltv", "cac")
    paper.figure(
        "ltv_to_cac",
        "LTV to CAC",
        known["ltv_to_cac"][0],
        "multiple",
        "LTV / CAC",
        known["ltv_to_cac"][1],
        unless="not given",
    )
    _score(paper, known)
    paper.find("Rationale", *stated["strategic_rationale"])
    paper.find("Risks", *stated["key_risks"])
    paper.find("Evidence offered", *stated["evidence_items"])
    return paper.result(
        "committee", "Investment case" + f": {stated['title']}" * bool(stated["title"])
    )


_RETURNS: tuple[tuple[str, str, Unit, Decimal], ...] = (
    ("npv", "NPV", "money", Decimal(1)),
    ("irr", "IRR", "rate", Decimal("0.005")),
    ("payback_months", "Payback", "months", Decimal(1)),
)


def _computed(paper: Workpaper, flows: Flows) -> _Known:
    rate, roots, months = paper.settings["discount_rate"], flows.irrs(), flows.payback()
    sources = paper.cite_settings("discount_rate", rows=flows.places)
    several = f"NPV is zero at each of {', '.join(shown(root, 'rate') for root in roots)}"
    computed = {
        "npv": (
            None if rate is None else flows.npv(rate),
            f"sum of flow / (1 + {shown(rate, 'rate')})^years",
            "needs discount_rate",
        ),
        "irr": (
            roots[0] if len(roots) == 1 else None,
            "the yearly rate at which NPV is zero",
            several if roots else "NPV is never zero",
        ),
        "payback_months": (
            months,
            "months until the running sum of flows stays at or above zero",
            "it never pays back",
        ),
    }
    paper.figure(
        "investment", "Investment", flows.outlay, "money", "-(lowest running sum of flows)", sources
    )
    known: _Known = {}
    for name, label, unit, slack in _RETURNS:
        value, formula, unless = computed[name]
        paper.figure(name, label, value, unit, formula, sources, unless=unless)
        known[name] = value, sources
        claimed = paper.settings[name]
        if value is None or claimed is None:
            continue
        if abs(claimed - value) > max(slack, abs(value) / 100):
            paper.find(
                _GAPS,
                f"{label} is stated as {shown(claimed, unit)}, "
                f"but the cash flows give {shown(value, unit)}.",
            )
    # Never paying back is a known and bad answer, not a gap.
    known["payback_months"] = Decimal(60) if months is None else months, sources
    known["npv_ratio"] = ratio(known["npv"][0], flows.outlay), sources
    return known


def _stated(paper: Workpaper) -> _Known:
    stated, known = paper.settings, {}
    investment = stated["investment"]
    paper.figure(
        "investment",
        "Investment",
        investment,
        "money",
        "as stated",
        paper.cite_settings("investment"),
    )
    for name, label, unit, _ in _RETURNS:
        known[name] = stated[name], paper.cite_settings(name)
        paper.figure(
            name,
            f"Stated {label if label.isupper() else label.lower()}",
            stated[name],
            unit,
            "as stated by the sponsor, not computed",
            known[name][1],
            unless="not given",
        )
    known["npv_ratio"] = ratio(stated["npv"], investment), paper.cite_settings("npv", "investment")
    paper.find(_GAPS, "There are no cash flows, so NPV, IRR and payback cannot be checked.")

    uplift, savings, margin = (
        stated[name] for name in ("annual_revenue_uplift", "annual_cost_savings", "gross_margin")
    )
    if (uplift or savings) and (margin is not None or not uplift):
        months = ratio(12 * investment, (uplift or 0) * (margin or 0) + (savings or 0))
        formula = "12 x investment / (revenue uplift x gross margin + cost savings)"
        sources = paper.cite_settings(
            "investment", "annual_revenue_uplift", "annual_cost_savings", "gross_margin"
        )
        paper.figure(
            "simple_payback",
            "Payback at full run rate",
            months and rounded(months),
            "months",
            formula,
            sources,
            unless="it never pays back",
        )
        if stated["payback_months"] is not None and (
            months is None or stated["payback_months"] + 1 < months
        ):
            paper.find(_GAPS, "The stated payback is sooner than the stated benefits allow.")
    return known


def _score(paper: Workpaper, known: _Known) -> None:
    rows, missing = [], 0
    for name, (label, weight, rule, mark_of) in _CRITERIA.items():
        value, sources = known[name]
        mark = None if value is None else rounded(min(max(mark_of(value), Decimal(0)), Decimal(10)))
        if mark is None:
            missing += weight
            paper.find(_GAPS, f"{label} is not known, so it earns none of its {weight} points.")
        rows.append(Row((label, rule, mark, weight, (mark or Decimal(0)) * weight / 10), sources))
    if (items := len(set(paper.settings["evidence_items"]))) < _FEWEST_ITEMS:
        paper.find(_GAPS, f"Items of evidence: {items}, of the {_FEWEST_ITEMS} expected.")
    if not paper.settings["key_risks"]:
        paper.find(_GAPS, "No risk is named.")

    score, gaps = total(row.cells[-1] for row in rows), len(paper.findings.get(_GAPS, ()))
    sources = tuple(
        dict.fromkeys(source for row in rows for source in row.sources)
    ) or paper.cite_settings("investment")
    paper.figure(
        "score", "Score", score, "number", "sum of mark x weight / 10", sources, remark="out of 100"
    )
    paper.figure("evidence_gaps", "Evidence gaps", gaps, "count", "the gaps listed", sources)
    npv = known["npv"][0]
    if npv is not None and npv < 0:
        verdict = "Decline: the NPV is negative."
    elif score >= _ADVANCE:
        verdict = "Advance once the evidence gaps are closed." if gaps else "Advance."
    elif score + missing >= _REVISE:
        verdict = (
            f"Revise: the score is below {_ADVANCE}"
            + f", with {missing} points unmarked" * bool(missing)
            + "."
        )
    else:
        verdict = f"Decline: the score is below {_REVISE}."
    paper.find("Recommendation", verdict)
    fields = [
        Field("Criterion"),
        Field("Rule"),
        Field("Mark", "number", "the rule, kept within 0 to 10"),
    ]
    paper.schedule(
        "Score",
        [*fields, Field("Weight", "count"), Field("Points", "number", "mark x weight / 10")],
        rows,
    )
