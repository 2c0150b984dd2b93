"""What `evaluate` prints: the counts, the most stuck sessions, and what could not be read."""

import heapq
import shutil
import textwrap
from collections import Counter
from typing import Any

import typer

from dissensus.analysis.evaluate import Batch
from dissensus.analysis.ideas import Ideas
from dissensus.cli.terminal import counted, heading, say
from dissensus.sessions import Session

MOST_STUCK = 5
TURNS_SHOWN = 4
MOST_NOTES = 5
MOST_IDEAS = 10

# The counts of these columns' values are kept under the values themselves.
_COUNTED = ("status", "verdict", "debate")
_LINES = {
    "stuck": "stuck",
    "verified": "with a verified answer",
    "unknown": "with no verified answer",
    "converged": "converged in debate",
    "deadlocked": "deadlocked in debate",
    "open": "still open in debate",
    "scattered": "would have been scattered",
    "unscattered": "would have been left alone",
    "no_rounds": "with too few rounds to govern",
    "no_content": "with no content",
    "error": "could not be read",
}


class Summary:
    def __init__(self, ideas: Ideas | None = None) -> None:
        self._ideas = ideas
        self.counts: Counter[str | None] = Counter()
        self._most_stuck: list[tuple[float, int, Batch, int]] = []
        self._notes: dict[str, dict[str, str]] = {"error": {}, "no_content": {}}

    def add(self, batch: Batch) -> None:
        rows = batch.rows
        columns = rows.select([*_COUNTED, "turns", "stuck"]).to_pydict()
        for name in _COUNTED:
            self.counts.update(columns[name])
        stuck = [index for index, is_stuck in enumerate(columns["stuck"]) if is_stuck]
        if stuck:
            scores, before = rows["stuck_score"].to_pylist(), self.counts["sessions"]
            ranked = [(-scores[index], before + index, batch, index) for index in stuck]
            self._most_stuck = heapq.nsmallest(MOST_STUCK, self._most_stuck + ranked)
        self.counts.update(
            sessions=len(rows), turns=sum(filter(None, columns["turns"])), stuck=len(stuck)
        )
        if "scattered" in rows.schema.names:
            names = {True: "scattered", False: "unscattered", None: "no_rounds"}
            found = zip(rows["scattered"].to_pylist(), columns["status"], strict=True)
            self.counts.update(names[value] for value, status in found if status == "ok")
        if rows["error"].null_count < len(rows):
            self._note(batch, columns["status"])

    def _note(self, batch: Batch, statuses: list[str]) -> None:
        """Keep the first note of each cause, so that a common one does not hide the others."""
        notes, sources = batch.rows["error"].to_pylist(), batch.rows["source"].to_pylist()
        for status, note, source in zip(statuses, notes, sources, strict=True):
            if note and len(self._notes[status]) < MOST_NOTES:
                shown = note if status == "error" else f"{source}: {note}"
                self._notes[status].setdefault(note.removeprefix(source), shown)

    def show(self, *outputs: str | None) -> None:
        counts = self.counts
        heading(f"{counted(counts['sessions'], 'session')}, {counted(counts['turns'], 'turn')}")
        digits = len(f"{counts['sessions']:,}")
        for name, words in _LINES.items():
            if counts[name] or (name == "stuck" and counts["ok"]):
                say(f"  {counts[name]:{digits},} {words}")
        if self._most_stuck:
            heading("\nMost stuck")
        for _, _, batch, index in self._most_stuck:
            _show_stuck(batch.rows.slice(index, 1).to_pylist()[0], batch.sessions[index])
        if self._ideas is not None:
            _show_ideas(self._ideas)
        if self._notes["no_content"]:
            heading("\nNo content")
        for note in self._notes["no_content"].values():
            say(f"  {note}")
        if counts["error"]:
            heading("\nCould not be read", err=True)
        for note in self._notes["error"].values():
            say(f"  {note}", err=True)
        if (more := counts["error"] - len(self._notes["error"])) > 0:
            say(f"  and {more:,} more; --out has them all, in the column error", err=True)
        if written := [path for path in outputs if path is not None]:
            typer.echo()
            say(f"Wrote {' and '.join(written)}")


def _show_stuck(row: dict[str, Any], session: Session) -> None:
    width = max(60, shutil.get_terminal_size((100, 24)).columns)
    typer.echo()
    name = row["session_id"]
    place = "" if name.startswith(row["source"]) else f" ({row['source']})"
    say(f"  {name[:80]}{place}: stuck at turn {row['stuck_at']}, score {row['stuck_score']:.2f}")
    for line in textwrap.wrap(row["reason"], width - 4):
        say(f"    {line}")
    for number in _telling_turns(row["turn_repeats"], row["stuck_at"]):
        turn = session.turns[number]
        said = "(an embedding)" if turn.text is None else " ".join(turn.text[: 4 * width].split())
        line = f"    {number:4} {turn.speaker[:30]}: {said}"
        say(line if len(line) <= width else line[: width - 3] + "...")


def _show_ideas(ideas: Ideas) -> None:
    shared, widest = ideas.recurring(MOST_IDEAS)
    heading("\nIdeas that recur across sessions")
    new = len(ideas) - ideas.known_before
    say(f"  {shared:,} of the codebook's {counted(len(ideas), 'idea')}; {new:,} added by this run")
    for idea in widest:
        head = f"  {idea.sessions:,} sessions, symbol {idea.symbol}: "
        say(head + textwrap.shorten(idea.example, 100 - len(head), placeholder="..."))


def _telling_turns(repeats: list[int | None], alarm: int) -> list[int]:
    """The turn that raised the alarm, and the last repeats up to it with what they repeat."""
    shown = {alarm}
    for number in range(alarm, -1, -1):
        if (source := repeats[number]) is not None:
            shown |= {number, source}
        if len(shown) >= TURNS_SHOWN:
            break
    return sorted(shown if len(shown) > 1 else range(max(0, alarm + 1 - TURNS_SHOWN), alarm + 1))
