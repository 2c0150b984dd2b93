"""Filling in the page, and writing it."""

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata, resources
from pathlib import Path

import jinja2

from dissensus.analysis.evaluate import Batch, Consumer
from dissensus.analysis.report.detail import alarm_level
from dissensus.analysis.report.excerpt import clip
from dissensus.analysis.report.findings import FINDINGS, Census, find
from dissensus.analysis.report.shortlist import Listed, Shortlist
from dissensus.analysis.rows import Settings
from dissensus.errors import InputError
from dissensus.files import replacing
from dissensus.logs.sources import Source, is_url
from dissensus.text.encoders import encoder_name


@contextmanager
def reporting(
    path: str | os.PathLike[str], sources: Sequence[Source], settings: Settings
) -> Iterator[Consumer]:
    """Yield a consumer of the run's batches. The page appears, whole, when the block ends."""
    name = os.fspath(path)
    if is_url(name) or not name.lower().endswith((".html", ".htm")) or Path(name).is_dir():
        raise InputError(f"{name}: the report goes to a local .html file")
    census, shortlist = Census(), Shortlist(settings)

    def consume(batch: Batch) -> None:
        masks = find(batch.rows)
        census.add(batch.rows, masks)
        shortlist.add(batch, masks)

    with replacing(path) as file:  # Opened first, so that a bad path fails before the work.
        yield consume
        file.write(_render(census, shortlist.finish(), sources, settings).encode())


def _render(
    census: Census, entries: list[Listed], sources: Sequence[Source], settings: Settings
) -> str:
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
    return templates.get_template("page.html").render(
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        version=metadata.version("dissensus"),
        inputs=[clip(source.name, 120) for source in sources[:3]],
        files=len(sources),
        encoder=clip(encoder_name(settings.encoder), 120),
        level=alarm_level(settings),
        protocol=settings.protocol,
        counts=census.counts,
        loops=census.loops.most_common(),
        entries=entries,
        listed=Counter(finding for entry in entries for finding in entry.findings),
    )


def _digest(text: str) -> str:
    """How a Content-Security-Policy names the one inline block that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _percent(part: int, whole: int) -> str:
    """Never rounded to none or to all."""
    share = f"{part / (whole or 1):.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(share, share) if 0 < part < whole else share
