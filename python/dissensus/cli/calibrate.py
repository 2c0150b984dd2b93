"""`dissensus calibrate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from dissensus.cli import options
from dissensus.cli.terminal import UNREADABLE_INPUT, say

if TYPE_CHECKING:
    from dissensus.analysis.calibrate import Calibration

MOST_ERRORS = 5


def calibrate(
    paths: options.Paths,
    false_alarm_rate: Annotated[
        float,
        typer.Option(metavar="RATE", help="The share of healthy sessions that may be flagged."),
    ] = 0.01,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the profile, as JSON.")
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="FIELD",
            help="Whether each session was stuck, such as review.stuck. By default all are taken "
            "as healthy.",
        ),
    ] = None,
    encoder: options.EncoderName = None,
    format: options.Format = None,
    turns: options.TurnsField = None,
    speaker: options.SpeakerField = None,
    text: options.TextField = None,
    session: options.SessionField = None,
) -> None:
    """Fit the stuck detector to your own sessions and encoder."""
    from dissensus.analysis.calibrate import calibrate as fit
    from dissensus.analysis.outputs import refuse_clashes
    from dissensus.logs.sources import find_sources
    from dissensus.text.encoders import load_encoder

    sources = find_sources(paths)
    refuse_clashes(sources, out=out)
    model = None if encoder is None else load_encoder(encoder)
    with options.progress_bar(sum(source.length for source in sources) or None) as progress:
        result = fit(
            sources,
            false_alarm_rate=false_alarm_rate,
            encoder=model,
            progress=progress,
            label=label,
            format=format,
            turns=turns,
            speaker=speaker,
            text=text,
            session=session,
        )
    if out is not None:
        result.profile.save(out)
    _show(result, out)
    if result.errors:
        raise typer.Exit(UNREADABLE_INPUT)


def _show(result: "Calibration", out: str | None) -> None:
    say(f"Encoder: {result.profile.encoder}. Rates have 95% intervals, and are cross-validated.")
    for name, profile, false_alarms, caught in [
        ("Fitted", result.profile, result.false_alarms, result.caught),
        ("Default", result.default, result.default_false_alarms, result.default_caught),
    ]:
        typer.echo()
        say(f"{name}: threshold {profile.threshold:g}, similarity {profile.similarity:g}")
        say(f"  healthy sessions flagged  {false_alarms}")
        if caught:
            say(f"  stuck sessions caught     {caught}")
    for warning in result.warnings:
        typer.echo()
        say(warning)
    if result.errors:
        typer.echo(err=True)
        say(f"Records that could not be used: {len(result.errors):,}", err=True)
        for error in result.errors[:MOST_ERRORS]:
            say(f"  {error}", err=True)
    typer.echo()
    say("Add --out profile.json to keep the profile." if out is None else f"Wrote {out}")
