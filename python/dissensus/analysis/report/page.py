"""Filling in the page, and writing it."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from dissensus.analysis.evaluate import Batch, Consumer
from dissensus.analysis.report.detail import alarm_level
from dissensus.analysis.report.excerpt import clip
from dissensus.analysis.report.findings import Census, find
from dissensus.analysis.report.rendering import render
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
    return render(
        "page.html",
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
