"""Microsoft Agent Framework: a termination condition for group chats and handoffs."""

from collections.abc import Sequence

from agent_framework import Message

from dissensus.integrations.feeds import Feed, Histories
from dissensus.monitor import Alarm
from dissensus.monitor.profiles import ProfileLike
from dissensus.text.encoders import Encoder


class StuckTermination:
    """True once the conversation is stuck. The framework takes no reason, so `alarm` keeps it."""

    def __init__(
        self, *, encoder: Encoder | None = None, profile: ProfileLike | None = None
    ) -> None:
        self._histories = Histories(_show, encoder, profile)
        self.alarm: Alarm | None = None

    def __call__(self, conversation: Sequence[Message]) -> bool:
        self.alarm = alarm = self._histories.alarm(conversation)
        return alarm is not None


def _show(feed: Feed, message: Message) -> None:
    feed.add(message.to_dict())
