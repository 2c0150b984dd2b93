"""The result of a brainstorm, as one offline page."""

import os
from importlib import resources

import jinja2

from dissensus.analysis.report.page import _counted, _digest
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
        file.write(_render(result=result, groups=groups).encode())


def _render(**values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters |= {"commas": "{:,}".format, "counted": _counted}
    style = (resources.files(__package__) / "templates/page.css").read_text("utf-8")
    policy = f"default-src 'none'; style-src {_digest(style)}; base-uri 'none'; form-action 'none'"
    return (
        templates.get_template("brainstorm.html")
        .render(style=style, policy=policy, **values)
        .lstrip()
    )


def _territory(group: GroupResult) -> Territory:
    measured: dict[int, Round] = {r.round: (r.phase, r.lz, r.low) for r in group.readings}
    rounds = [measured.get(n, ("silence", None, None)) for n in range(1, max(measured) + 1)]
    return charted(rounds, group.map.regions)
