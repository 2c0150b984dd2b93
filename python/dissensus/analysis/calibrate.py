"""Fitting the monitor's thresholds to a user's own sessions and encoder."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from dissensus import _core
from dissensus.analysis import thresholds
from dissensus.analysis.evaluate import batched
from dissensus.analysis.rows import has_content
from dissensus.analysis.thresholds import Peaks, rate_of
from dissensus.errors import InputError
from dissensus.logs import Entry, Layout, read
from dissensus.logs.streams import Progress
from dissensus.monitor import detector
from dissensus.monitor.profiles import SUPPLIED, UNMEASURED_SIMILARITY, Profile
from dissensus.rates import Rate
from dissensus.text.encoders import Encoder

SIMILARITIES = (0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)
_MEANS_STUCK = {
    **dict.fromkeys(["true", "yes", "1", "1.0", "stuck", "looping"], True),
    **dict.fromkeys(["false", "no", "0", "0.0", "healthy", "ok"], False),
}
_LOWEST_RATE, _HIGHEST_RATE = 1e-6, 0.25
_FEW_STUCK = 20
_SHOWN = 3


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """A fitted profile, and how it and the default do on sessions that it was not fitted to.

    The `caught` rates are None without sessions labelled as stuck. `errors` name what could not be
    read or judged, and `warnings` say where the data is too thin or looks wrong.
    """

    profile: Profile
    false_alarms: Rate
    caught: Rate | None
    default: Profile
    default_false_alarms: Rate
    default_caught: Rate | None
    errors: list[str]
    warnings: list[str]


class _Sample:
    """Each session's highest score under each candidate profile. No session is kept."""

    def __init__(self, encoder: Encoder | None, labelled: bool) -> None:
        self.encoder, self.labelled = encoder, labelled
        self.default = Profile.default(encoder)
        self.candidates: list[Profile] = []
        self.peaks: list[Peaks] = []
        self.ids: list[str] = []
        self.stuck: list[bool] = []
        self.errors: list[str] = []
        self.unlabelled = 0

    def add(self, entries: Sequence[Entry]) -> None:
        self.errors += [entry.error for entry in entries if entry.error]
        usable = [entry for entry in entries if has_content(entry.session)]
        known = [entry for entry in usable if self._is_stuck(entry) is not None]
        self.unlabelled += len(usable) - len(known)
        if not known:
            return
        self.candidates = self.candidates or self._candidates(known[0])
        sessions = detector.embedded([entry.session for entry in known], self.encoder)
        columns = []
        for candidate in self.candidates:
            settings = detector.settings(candidate, self.encoder)
            arrays, _, errors = _core.follow_sessions(sessions, detector.lexicon(), settings, None)
            columns.append(arrays["peaks"])
        self.errors += [f"{known[index].source}: {error}" for index, error in errors.items()]
        judged = [index for index in range(len(known)) if index not in errors]
        self.peaks.append(np.stack(columns, axis=1)[judged])
        self.ids += [str(known[index].session.id) for index in judged]
        self.stuck += [bool(self._is_stuck(known[index])) for index in judged]

    def _is_stuck(self, entry: Entry) -> bool | None:
        return _MEANS_STUCK.get(str(entry.label).strip().lower()) if self.labelled else False

    def _candidates(self, first: Entry) -> list[Profile]:
        """The first session tells whether the vectors are its own."""
        if self.encoder is None:
            embeddings = (t.embedding for t in first.session.turns if t.embedding is not None)
            if not (dimension := len(next(embeddings, ()))):
                return [self.default]  # The built-in encoder's similarity is settled.
            self.default = replace(
                self.default,
                encoder=SUPPLIED,
                dimension=dimension,
                similarity=UNMEASURED_SIMILARITY,
            )
        return [replace(self.default, similarity=similarity) for similarity in SIMILARITIES]


def calibrate(
    inputs: Any,
    *,
    false_alarm_rate: float = 0.01,
    encoder: Encoder | None = None,
    progress: Progress = int,
    **fields: str | None,
) -> Calibration:
    """Fit a profile that flags about `false_alarm_rate` of healthy sessions like these.

    `inputs`, `format`, `turns`, `speaker`, `text` and `session` are as for `evaluate`. `label`
    names a field that says whether a session was stuck. Without it, all are taken as healthy.
    """
    rate = false_alarm_rate
    if not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
        raise InputError(
            f"the false alarm rate must be from {_LOWEST_RATE:f} to {_HIGHEST_RATE}, not {rate:g}: "
            "0.01 means 1% of healthy sessions"
        )
    layout = Layout(**fields)
    sample = _Sample(encoder, labelled=layout.label is not None)
    for entries in batched(read(inputs, layout, progress)):
        sample.add(entries)

    is_stuck = np.array(sample.stuck, bool)
    if (found := int((~is_stuck).sum())) < (needed := thresholds.sessions_needed(rate)):
        raise InputError(
            f"too little data: a false alarm rate of {100 * rate:g}% needs at least {needed:,} "
            f"healthy sessions, and there are {found:,}. Give more, or allow a higher rate."
            + "".join(f" {note}" for note in _left_out(sample))
            + "".join(f" The first that could not be used: {e}" for e in sample.errors[:1])
        )
    peaks = np.concatenate(sample.peaks)
    healthy, stuck = peaks[~is_stuck], peaks[is_stuck]
    column, threshold = thresholds.fit(healthy, rate)
    default, default_column = sample.default, sample.candidates.index(sample.default)
    result = Calibration(
        profile=replace(sample.candidates[column], threshold=threshold),
        false_alarms=rate_of(thresholds.held_out_alarms(healthy, rate)),
        caught=rate_of(stuck[:, column] >= threshold) if len(stuck) else None,
        default=default,
        default_false_alarms=rate_of(healthy[:, default_column] >= default.threshold),
        default_caught=(
            rate_of(stuck[:, default_column] >= default.threshold) if len(stuck) else None
        ),
        errors=sample.errors,
        warnings=_left_out(sample),
    )
    worst = np.argsort(np.where(is_stuck, 0, -peaks[:, column]), kind="stable")[:_SHOWN]
    suspects = [sample.ids[i] for i in worst if peaks[i, column] >= default.threshold]
    return replace(result, warnings=result.warnings + _doubts(result, rate, suspects))


def _left_out(sample: _Sample) -> list[str]:
    if not sample.unlabelled:
        return []
    return [
        f"Sessions left out for want of a label: {sample.unlabelled:,}. A label is true or false, "
        "yes or no, 1 or 0, stuck, looping, healthy or ok."
    ]


def _doubts(result: Calibration, rate: float, suspects: list[str]) -> list[str]:
    doubts = []
    if result.false_alarms.high > 2 * rate:
        doubts.append(
            f"There is too little data to be sure of {100 * rate:g}%: the true rate could be "
            f"{result.false_alarms.high:.1%}. About {round(8 / rate):,} healthy sessions would "
            "settle it to within a factor of two."
        )
    if result.caught and result.caught.total < _FEW_STUCK:
        doubts.append(f"With under {_FEW_STUCK} stuck sessions, the share caught is only a hint.")
    if result.profile.threshold > result.default.threshold:
        doubts.append(
            "Some sessions that were taken as healthy look stuck, and have pushed the threshold "
            f"up, so loops will be caught later or missed. Look at {', '.join(suspects)}; label or "
            "remove those that are stuck."
        )
    return doubts
