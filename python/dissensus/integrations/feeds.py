"""A framework's messages, read as `evaluate` would read their log, and shown to a `Monitor`."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from dissensus.logs import Layout
from dissensus.logs.fields import Record
from dissensus.logs.formats.chat import Transcript
from dissensus.logs.messages import add_message
from dissensus.monitor import Alarm, Monitor
from dissensus.monitor.profiles import ProfileLike, checked_profile
from dissensus.text.encoders import Encoder

Message = TypeVar("Message")

_LAYOUT = Layout()
_CONVERSATIONS_KEPT = 256


class Feed:
    """One conversation, a message at a time. `alarm` is the one that stands now."""

    alarm: Alarm | None
    _monitor: Monitor

    def __init__(self, encoder: Encoder | None, profile: ProfileLike | None) -> None:
        self._settings: dict[str, Any] = {"encoder": encoder, "profile": profile}
        self._transcript = Transcript()
        self._turns = 0
        self.forgive()

    def add(self, message: Record) -> None:
        turns = self._transcript.turns
        del turns[:-1]  # Reading a message looks back one turn at most.
        known = len(turns)
        add_message(self._transcript, message, _LAYOUT)
        for turn in turns[known:]:
            self.alarm = self._monitor.observe(turn.speaker, turn.text, turn.kind).alarm
            self._turns += 1

    def forgive(self) -> None:
        """Let nothing said so far count against later turns, which keep their numbers."""
        self.alarm = None
        self._monitor = Monitor(**self._settings)
        for _ in range(self._turns):
            self._monitor.observe("", "", "prompt")


class Histories(Generic[Message]):
    """For frameworks that hand over the whole history at every step.

    The answer depends on that history alone, so conversations may interleave, branch, or resume in
    another process. Recent ones are remembered, so that a step reads only its new messages.
    """

    def __init__(
        self,
        show: Callable[[Feed, Message], None],
        encoder: Encoder | None,
        profile: ProfileLike | None,
    ) -> None:
        self._show, self._encoder, self._profile = show, encoder, checked_profile(profile, encoder)
        self._recent: deque[tuple[list[Message], Feed]] = deque(maxlen=_CONVERSATIONS_KEPT)
        self._lock = threading.Lock()

    def alarm(self, history: Sequence[Message]) -> Alarm | None:
        messages = list(history)
        if not messages:
            return None
        done, feed = self._take(messages)
        for message in messages[done:]:
            self._show(feed, message)
        alarm = feed.alarm
        with self._lock:
            self._recent.appendleft((messages, feed))
        return alarm

    def _take(self, messages: list[Message]) -> tuple[int, Feed]:
        with self._lock:
            for place, (seen, feed) in enumerate(self._recent):
                done = len(seen)
                if messages[done - 1 : done] == seen[-1:] and messages[:done] == seen:
                    del self._recent[place]
                    return done, feed
        return 0, Feed(self._encoder, self._profile)
