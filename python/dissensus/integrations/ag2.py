"""AG2, from version 1: an observer."""

from contextlib import AsyncExitStack, ExitStack
from weakref import WeakKeyDictionary

import msgspec
from ag2 import Context
from ag2.events import (
    BaseEvent,
    HumanMessage,
    ModelRequest,
    ModelResponse,
    ObserverAlert,
    Severity,
    ToolResultEvent,
)

from dissensus.integrations.feeds import Feed
from dissensus.monitor.profiles import ProfileLike, checked_profile
from dissensus.text.encoders import Encoder

_SPOKEN = (HumanMessage, ModelRequest, ModelResponse, ToolResultEvent)


class StuckObserver:
    """Sends an `ObserverAlert` when a conversation is stuck. It watches each stream apart.

    Under AG2's `AlertPolicy` a fatal alert halts the agent, and a milder one joins its prompt.
    """

    def __init__(
        self,
        severity: Severity = Severity.FATAL,
        *,
        encoder: Encoder | None = None,
        profile: ProfileLike | None = None,
    ) -> None:
        self._severity = severity
        self._encoder, self._profile = encoder, checked_profile(profile, encoder)
        self._feeds: WeakKeyDictionary[object, Feed] = WeakKeyDictionary()

    def register(self, stack: ExitStack | AsyncExitStack, context: Context) -> None:
        stream = context.stream
        if stream not in self._feeds:
            self._feeds[stream] = Feed(self._encoder, self._profile)
        feed = self._feeds[stream]

        async def observe(event: BaseEvent) -> BaseEvent:
            name = next(kind.__name__ for kind in _SPOKEN if isinstance(event, kind))
            feed.add({"type": f"ag2.events.{name}", "data": event.to_dict()})
            if alarm := feed.alarm:
                feed.forgive()  # One alert for one loop.
                await context.send(
                    ObserverAlert(
                        # AlertPolicy drops an alert that it has seen before, on any stream.
                        source=f"dissensus:{stream.id}",
                        severity=self._severity,
                        message=alarm.reason,
                        data=msgspec.to_builtins(alarm),
                    )
                )
            return event

        # An interrupter hears each event before the agent acts on it.
        stack.enter_context(stream.where(_SPOKEN).sub_scope(observe, interrupt=True))
