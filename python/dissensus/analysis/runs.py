"""A whole run: here or on a cluster, into a file, a folder of parts or nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from dissensus.analysis.cluster import cluster_map
from dissensus.analysis.evaluate import Batch, Consumer, evaluate_batches
from dissensus.analysis.folder import part_path, results_folder
from dissensus.analysis.ideas import Ideas
from dissensus.analysis.outputs import writing
from dissensus.analysis.parts import Map, Part, evaluate_part, plan_parts, replayed
from dissensus.analysis.rows import Settings
from dissensus.errors import InputError
from dissensus.logs.sources import Source, is_url
from dissensus.logs.streams import Progress, no_progress


def run(
    sources: list[Source],
    settings: Settings,
    consumers: Sequence[Consumer],
    *,
    out: str | None = None,
    scheduler: str | None = None,
    ideas: Ideas | None = None,
    progress: Progress = no_progress,
) -> None:
    """Evaluate `sources`, and show every batch to each consumer, in input order."""
    if out is not None and is_url(out):
        raise InputError("results go to a local file or folder, not to a URL")
    with ExitStack() as stack:
        cluster = stack.enter_context(cluster_map(scheduler)) if scheduler else None
        plan = partial(plan_parts, sources, settings.layout, cluster or map)
        if out is not None and (out.endswith(os.sep) or Path(out).is_dir()):
            if ideas is not None:
                raise InputError("--codebook cannot resume, so --out must be a file, not a folder")
            parts = stack.enter_context(results_folder(Path(out), sources, settings, plan))
            batches = _stored(Path(out), parts, settings, cluster, progress)
        else:
            if out is not None:
                write = stack.enter_context(writing(out, settings.schema))
                consumers = [*consumers, lambda batch: write(batch.rows)]
            if cluster is None:
                batches = evaluate_batches(sources, settings, progress)
            else:
                each = _evaluated(plan(), settings, cluster, progress)
                batches = (batch for part in each for batch in part)
        for batch in batches if ideas is None else ideas.follow(batches):
            for consume in consumers:
                consume(batch)


def _evaluated(
    parts: list[Part], settings: Settings, cluster: Map | None, progress: Progress
) -> Iterator[Iterator[Batch]]:
    """The batches of each part."""
    if cluster is None:
        yield from (evaluate_batches(part, settings, progress) for part in parts)
        return
    # The cluster decides how many tasks share a machine.
    task = partial(evaluate_part, settings=replace(settings, threads=settings.threads or 1))
    for part, rows in zip(parts, cluster(task, parts), strict=True):
        progress(sum(source.length for source in part))
        yield replayed(part, rows, settings.layout)


def _stored(
    folder: Path, parts: list[Part], settings: Settings, cluster: Map | None, progress: Progress
) -> Iterator[Batch]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    paths = [part_path(folder, number) for number in range(len(parts))]
    done = [path.exists() for path in paths]
    missing = [part for part, is_done in zip(parts, done, strict=True) if not is_done]
    fresh = _evaluated(missing, settings, cluster, progress)
    for part, path, is_done in zip(parts, paths, done, strict=True):
        if is_done:
            try:
                rows = pq.ParquetFile(path).read()
            except pa.ArrowException as error:
                raise InputError(f"{path} is damaged; delete it and run again: {error}") from None
            progress(sum(source.length for source in part))
            yield from replayed(part, rows, settings.layout)
            continue
        with writing(path, settings.schema) as write:
            for batch in next(fresh):
                write(batch.rows)
                yield batch
