"""Filling in a template, as one page that can load and run nothing but its own."""

import base64
import hashlib
from importlib import resources

import jinja2

from dissensus.analysis.report.findings import FINDINGS


def render(template: str, /, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"commas": "{:,}".format, "counted": _counted, "percent": _percent}
    templates.globals["findings"] = FINDINGS
    assets = resources.files(__package__) / "templates"
    style, script = ((assets / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    page = templates.get_template(template)
    return page.render(style=style, script=script, policy=policy, **values).lstrip()


def _digest(text: str) -> str:
    """How a Content-Security-Policy names the one inline block that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _percent(part: int, whole: int) -> str:
    """Never rounded to none or to all."""
    share = f"{part / (whole or 1):.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(share, share) if 0 < part < whole else share
