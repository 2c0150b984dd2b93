"""Rebuilding one conversation from its spans.

Every model call resends the history. What a model answered is always a new turn, so a real repeat
survives; what it was sent is a new turn only where the conversation so far cannot account for it.
"""

from collections import Counter, deque
from typing import Literal

import msgspec
from msgspec.structs import replace

from dissensus.sessions import Turn

NO_CONTENT = (
    "this trace was recorded without message content; set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental (OpenTelemetry), "
    "TRACELOOP_TRACE_CONTENT=true (OpenLLMetry), or unset OPENINFERENCE_HIDE_* (OpenInference)"
)
_RECENT_ANSWERS = 8
_QUOTE_LENGTH = 24  # A shorter answer can turn up inside another text by chance.


class Span(msgspec.Struct, kw_only=True, gc=False):
    trace: str
    id: str = ""
    parent: str = ""
    name: str = ""
    start: int = 0
    end: int = 0
    session: str = ""
    agent: str = ""
    role: Literal["model", "tool", "agent", "other"] = "other"
    inputs: list[Turn] = []
    outputs: list[Turn] = []
    problem: str | None = None  # Why its content could not be read.


def conversation(spans: list[Span]) -> list[Turn]:
    by_id = {(span.trace, span.id or index): span for index, span in enumerate(spans)}
    spoken = sorted(
        (span for span in by_id.values() if span.inputs or span.outputs),
        key=lambda span: (span.start, -span.end),
    )
    # An agent's span sums up the calls under it, so it counts only where they say nothing.
    calls = _once(
        [s for s in spoken if s.role == "model"] or [s for s in spoken if s.role == "agent"]
    )
    # A tool's span is needed only for what no model call shows.
    resent = [call.start for call in calls if any(t.kind == "tool_result" for t in call.inputs)]
    last_resent = max(resent, default=-1)
    tools = [span for span in spoken if span.role == "tool" and span.start > last_resent]
    calls_shown = any(turn.kind == "tool_call" for call in calls for turn in call.outputs)

    history, agents = _History(), _agents(by_id)
    for span in sorted(calls + tools, key=lambda span: span.start):
        history.resend(span.inputs)
        agent = agents.get((span.trace, span.id))
        for turn in span.outputs:
            if not (span.role == "tool" and turn.kind == "tool_call" and calls_shown):
                unnamed = agent and turn.speaker in ("assistant", "model", "")
                history.answer(replace(turn, speaker=agent) if unnamed else turn)
    return history.turns


def _once(calls: list[Span]) -> list[Span]:
    """A framework and the client library under it may both record one call."""
    kept: list[Span] = []
    for call in calls:
        if not any(
            (outer.name != call.name or outer.id == call.parent)
            and outer.end >= call.end > call.start
            and list(map(_key, outer.outputs)) == list(map(_key, call.outputs))
            for outer in kept[-_RECENT_ANSWERS:]
        ):
            kept.append(call)
    return kept


def _agents(by_id: dict[tuple[str, str | int], Span]) -> dict[tuple[str, str | int], str]:
    """For each span, the nearest agent span above it, or else the nearest agent name."""
    nearest: dict[tuple[str, str | int], tuple[str, str]] = {}
    for key in by_id:
        path = []
        while key in by_id and key not in nearest:
            nearest[key] = ("", "")  # Ends the walk if the parents form a cycle.
            path.append(key)
            key = (key[0], by_id[key].parent)
        invoked, named = nearest.get(key, ("", ""))
        for key in reversed(path):
            span = by_id[key]
            invoked = (span.role == "agent" and span.agent) or invoked
            named = span.agent or named
            nearest[key] = invoked, named
    return {key: invoked or named for key, (invoked, named) in nearest.items()}


def _key(turn: Turn) -> str:
    """What stays the same when a turn is resent: its role and the spelling of its JSON do not."""
    text = (turn.text or "").strip()
    if turn.kind != "tool_call":
        return text
    name, _, arguments = text.partition(" ")
    try:
        value = msgspec.json.decode(arguments)
    except (ValueError, RecursionError):
        return text
    return f"{name} {msgspec.json.encode(value, order='sorted').decode()}"


class _History:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._count: Counter[str] = Counter()
        self._said_at: dict[str, int] = {}
        self._answered_at: dict[str, int] = {}
        self._answers: deque[str] = deque(maxlen=_RECENT_ANSWERS)

    def _append(self, key: str, turn: Turn) -> None:
        self._count[key] += 1
        self._said_at[key] = len(self.turns)
        self.turns.append(turn)

    def answer(self, turn: Turn) -> None:
        key = _key(turn)
        if turn.kind != "tool_result":
            self._answered_at[key] = len(self.turns)
        if turn.kind == "message":
            self._answers.append(key)
        self._append(key, turn)

    def resend(self, inputs: list[Turn]) -> None:
        keys = list(map(_key, inputs))
        anchor = max((i for i, key in enumerate(keys) if key in self._answered_at), default=None)
        seen: Counter[str] = Counter()
        for index, (key, turn) in enumerate(zip(keys, inputs, strict=True)):
            seen[key] += 1
            # Counting misses a repeat once old turns are trimmed from the history. It is still
            # new if it follows the latest answer, unless it is an instruction added to each call.
            follows_answer = (
                anchor is not None
                and index > anchor
                and (seen[key] > 1 or turn.kind == "tool_result")
                and self._said_at.get(key, -1) < self._answered_at[keys[anchor]]
            )
            if seen[key] > self._count[key] or follows_answer:
                quotes = turn.kind == "message" and self._quotes_an_answer(key)
                self._append(key, replace(turn, kind="prompt") if quotes else turn)

    def _quotes_an_answer(self, text: str) -> bool:
        """Frameworks pass one agent's words to the next inside a prompt. That is no repeat."""
        return any(
            text != answer
            and (answer in text if len(answer) >= _QUOTE_LENGTH else text.endswith(f": {answer}"))
            for answer in self._answers
        )
