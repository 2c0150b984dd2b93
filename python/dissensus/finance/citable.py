"""A result as entries of a decision's context, which claims can cite."""

from decimal import Decimal
from hashlib import sha256
from pathlib import PurePath

import msgspec

from dissensus.errors import InputError
from dissensus.finance.output.layout import listed, verdict
from dissensus.finance.result import Figure, Result
from dissensus.protocols.hardening import context

MOST_FIGURES = 500
_MOST_SENTENCES = 30
_UNITS = {"rate": "%", "multiple": "x", "months": "months", "days": "days"}


def evidence(result: Result) -> list[context.ContextEntry]:
    """An event that records the run, then one piece of evidence for each figure that has a value.

    One figure to an entry means that a claim cannot borrow the number of a neighbouring figure.
    For the same reason, a title holds no number but its date.
    Ids hold a hash of the result, so other data never appears under an id that was once cited.
    """
    known = [(figure, figure.value) for figure in result.figures if figure.value is not None]
    if len(known) > MOST_FIGURES:
        raise InputError(
            f"{len(known):,} figures are too many to show agents; the limit is {MOST_FIGURES}"
        )
    trail = _trail(result)
    digest = sha256(msgspec.json.encode([trail, result.figures])).hexdigest()
    run, source = f"{result.engine}-{digest[:6]}", f"dissensus finance {result.engine}"
    return [
        context.ContextEntry("event", trail, id=run, source=source),
        *(
            context.ContextEntry(
                "evidence",
                f"{result.title}. {figure.label}: {figure.text}. {verdict(figure)}".strip(),
                id=f"{run}.{figure.name}",
                source=source,
                figures=(_exactly(figure, value),),
            )
            for figure, value in known
        ),
    ]


def _exactly(figure: Figure, value: Decimal) -> context.Figure:
    value = Decimal(f"{value.scaleb(2):f}") if figure.unit == "rate" else value
    unit = figure.currency or _UNITS.get(figure.unit, "")
    return context.Figure(figure.label, value, unit, figure.formula, listed(figure.sources))


def _trail(result: Result) -> str:
    """What a reader needs to repeat the run, and to know its limits."""
    lines = [f"{result.title}."]
    lines += [f"Input {PurePath(i.path).name}, SHA-256 {i.sha256}." for i in result.inputs]
    lines += [f"Setting {name}: {value}." for name, value in result.settings.items()]
    lines += [f"{f.label} is not known: {f.remark}." for f in result.figures if f.value is None]
    for heading, sentences in (("Note", result.notes), *result.findings.items()):
        lines += [f"{heading}: {sentence}" for sentence in sentences[:_MOST_SENTENCES]]
    return "\n".join(lines)
