"""A result as lines for a terminal, and as Markdown."""

import re
from collections.abc import Iterator, Sequence

from dissensus.finance.output.layout import ROWS_ON_A_PAGE, cells, left_out, listed, verdict
from dissensus.finance.result import Result

_ROWS_ON_A_SCREEN = 24
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!$]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|^[-+=]")


def lines(result: Result) -> Iterator[str]:
    yield from (result.title, "")
    rows = [(figure.label, figure.text, verdict(figure)) for figure in result.figures]
    yield from _aligned(rows, (False, True, False))
    for heading, sentences in result.findings.items():
        yield from ("", heading, *(f"  {line}" for line in sentences[:_ROWS_ON_A_SCREEN]))
        if len(sentences) > _ROWS_ON_A_SCREEN:
            yield f"  and {len(sentences) - _ROWS_ON_A_SCREEN:,} more"
    for schedule in result.schedules:
        body = cells(schedule, _ROWS_ON_A_SCREEN)
        kept = [at for at in range(len(schedule.fields)) if {r[at] for r in body} - {"", "n/a"}]
        if kept:
            table = [[field.name for field in schedule.fields], *body]
            right = [schedule.fields[at].unit != "text" for at in kept]
            yield from ("", schedule.title)
            yield from _aligned([[row[at] for at in kept] for row in table], right)
        if more := left_out(schedule, _ROWS_ON_A_SCREEN):
            yield f"  {more}"
    if result.notes:
        yield from ("", "Notes", *(f"  {note}" for note in result.notes))


def _aligned(rows: Sequence[Sequence[str]], right: Sequence[bool]) -> Iterator[str]:
    widths = [min(max(map(len, column)), 60) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = zip(row, widths, right, strict=True)
        yield ("  " + "  ".join(c.rjust(w) if r else c.ljust(w) for c, w, r in padded)).rstrip()


def markdown(result: Result) -> bytes:
    parts = [f"# {_escaped(result.title)}"]
    rows = [(f.label, f.text, verdict(f), f.formula, listed(f.sources)) for f in result.figures]
    parts.append(_table(("Figure", "Value", "Verdict", "Formula", "Source"), rows, {1}))
    for heading, sentences in (*result.findings.items(), ("Notes", result.notes)):
        if sentences:
            parts += [f"## {heading}", _list(sentences)]
    for schedule in result.schedules:
        body = zip(cells(schedule, ROWS_ON_A_PAGE), schedule.rows, strict=False)
        header = [*(field.name for field in schedule.fields), "Source"]
        right = {at for at, field in enumerate(schedule.fields) if field.unit != "text"}
        parts += [
            f"## {schedule.title}",
            _table(header, [[*texts, listed(row.sources)] for texts, row in body], right),
            left_out(schedule, ROWS_ON_A_PAGE),
            _list([f"{f.name}: {f.formula}" for f in schedule.fields if f.formula]),
        ]
    used = [f"{source.path}, SHA-256 {source.sha256}" for source in result.inputs]
    used += [f"{name}: {value}" for name, value in result.settings.items()]
    parts += ["## Inputs", _list(used)]
    return ("\n\n".join(filter(None, parts)) + "\n").encode()


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], right: set[int]) -> str:
    rule = ["---:" if at in right else "---" for at in range(len(header))]
    body = ([c if at in right else _escaped(c) for at, c in enumerate(row)] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))


def _list(sentences: Sequence[str]) -> str:
    return "\n".join(f"- {_escaped(sentence)}" for sentence in sentences)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", "".join(c if c.isprintable() else " " for c in text))
