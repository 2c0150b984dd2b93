"""The result of a brainstorm, as one offline page."""

import os

from dissensus.analysis.report.rendering import render
from dissensus.analysis.report.territory import Round, Territory, charted
from dissensus.errors import InputError
from dissensus.files import replacing
from dissensus.protocols.resonance.results import GroupResult, Result


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
    """The winners, pairs and blind spots, and each group's rounds, map and graveyard."""
    if not isinstance(result, Result):
        raise InputError(f"a report needs a finished brainstorm's result, not {result!r:.60}")
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise InputError(f"{path}: the report goes to a local .html file")
    groups = [(group, _territory(group)) for group in result.groups]
    with replacing(path) as file:
        file.write(render("brainstorm.html", result=result, groups=groups).encode())


def _territory(group: GroupResult) -> Territory:
    measured: dict[int, Round] = {r.round: (r.phase, r.lz, r.low) for r in group.readings}
    rounds = [measured.get(n, ("silence", None, None)) for n in range(1, max(measured) + 1)]
    return charted(rounds, group.map.regions)
