"""LangGraph: route a stuck graph aside, and let a person get it going again."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages
from langgraph.types import interrupt

from dissensus.errors import InputError
from dissensus.integrations.feeds import Feed, Histories
from dissensus.monitor import Alarm
from dissensus.monitor.profiles import ProfileLike
from dissensus.text.encoders import Encoder

WITNESS = "dissensus_witness"


class StuckRouter:
    """A routing function over `state[key]`. One router serves all of a graph's threads."""

    def __init__(
        self,
        key: str = "messages",
        *,
        encoder: Encoder | None = None,
        profile: ProfileLike | None = None,
    ) -> None:
        self._key = key
        self._histories = Histories(_show, encoder, profile)

    def __call__(self, state: Any) -> Literal["continue", "stuck"]:
        return "stuck" if self.alarm(state) else "continue"

    def alarm(self, state: Any) -> Alarm | None:
        """Why this state is stuck, if it is."""
        key = self._key
        messages = state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)
        if not isinstance(messages, list | tuple):
            raise InputError(f"the state has no list of messages under the key {key!r}")
        return self._histories.alarm(messages)

    def selah(self, state: Any) -> dict[str, list[BaseMessage]]:
        """A node that interrupts with the alarm, and adds the text that it is resumed with."""
        # LangGraph runs a node again from its first line on resume, so nothing here has an effect.
        alarm, guidance = msgspec.to_builtins(self.alarm(state)), None
        while not (isinstance(guidance, str) and guidance.strip()):
            guidance = interrupt(alarm or {"reason": "No alarm stands."})
        return {self._key: [HumanMessage(guidance, name=WITNESS)]}


def _show(feed: Feed, given: Any) -> None:
    [message] = convert_to_messages([given])
    if message.type == "human" and message.name == WITNESS:
        feed.forgive()
    feed.add(message.model_dump())
