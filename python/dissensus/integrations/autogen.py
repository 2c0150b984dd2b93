"""AutoGen AgentChat: a termination condition."""

from collections.abc import Sequence
from typing import Any, Self

import msgspec
from autogen_agentchat.base import TerminatedException, TerminationCondition
from autogen_agentchat.messages import BaseAgentEvent, BaseChatMessage, StopMessage
from autogen_core import Component
from pydantic import BaseModel

from dissensus.errors import InputError
from dissensus.integrations.feeds import Feed
from dissensus.monitor import Alarm, Profile
from dissensus.monitor.profiles import ProfileLike, checked_profile
from dissensus.text.encoders import Encoder


class _Config(BaseModel):
    profile: dict[str, Any] | None = None


class StuckTermination(TerminationCondition, Component[_Config]):
    """Stops a team that is going round in circles. The reason becomes its `stop_reason`.

    A team resets its condition as soon as it stops, so `alarm` stays until the next run begins.
    """

    component_config_schema = _Config

    def __init__(
        self, *, encoder: Encoder | None = None, profile: ProfileLike | None = None
    ) -> None:
        self._encoder, self._profile = encoder, checked_profile(profile, encoder)
        self._feed = Feed(encoder, self._profile)
        self.alarm: Alarm | None = None

    @property
    def terminated(self) -> bool:
        return self._feed.alarm is not None

    async def __call__(
        self, messages: Sequence[BaseAgentEvent | BaseChatMessage]
    ) -> StopMessage | None:
        if self.terminated:
            raise TerminatedException("the team was already found stuck; reset the condition")
        for message in messages:
            self._feed.add(dict(message.dump()))
        self.alarm = self._feed.alarm
        return StopMessage(content=self.alarm.reason, source="dissensus") if self.alarm else None

    async def reset(self) -> None:
        self._feed = Feed(self._encoder, self._profile)

    def _to_config(self) -> _Config:
        if self._encoder is not None:
            raise InputError("a StuckTermination with an encoder cannot be saved as a component")
        return _Config(profile=msgspec.to_builtins(self._profile))

    @classmethod
    def _from_config(cls, config: _Config) -> Self:
        return cls(profile=msgspec.convert(config.profile, Profile | None))
