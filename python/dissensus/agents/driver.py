"""The one driver under all four protocols: it asks, validates, counts and records.

A protocol is a function of its replies. So resuming and replaying are the same thing as running:
start again from the top, and take each reply from the recording for as long as it has them.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from threading import Thread
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from dissensus.agents.client import Client, Reply, Request
from dissensus.agents.prompts import Question
from dissensus.agents.recording import FilePath, Recording
from dissensus.agents.usage import Budget, BudgetError, Call, Usage, most_tokens
from dissensus.errors import InputError
from dissensus.sessions import Session, Turn

T = TypeVar("T")


class Answer(msgspec.Struct, Generic[T], frozen=True):
    """A validated reply, or why there is none."""

    value: T | None
    fault: str | None = None


class Progress(NamedTuple):
    """A question has been put (`done` is False), or its reply has come."""

    label: str
    done: bool
    fault: str | None
    usage: Usage


class _Attempt(NamedTuple):
    place: int
    label: str
    request: Request
    is_retry: bool


class Driver:
    """Only the client's calls leave the calling thread. With no client, it replays."""

    def __init__(
        self,
        recording: Recording,
        path: FilePath | None,
        client: Client | None,
        model_of: Callable[[str], str],
        budget: Budget,
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        self.id = recording.id
        self.turns: list[Turn] = []
        self.other_groups: list[Session] = []
        self.usage = Usage()
        self._recording, self._tape, self._path = recording, recording.run, path
        self._client, self._model_of, self._budget = client, model_of, budget
        self._progress = progress or (lambda _: None)
        for call in self._tape.calls.values():
            self.usage.add(call)
        self.usage.reused = self.usage.calls

    def ask(self, question: Question[T]) -> Answer[T]:
        return self.ask_all([question])[0]

    def ask_all(self, questions: Sequence[Question[Any]], keep: bool = True) -> list[Answer[Any]]:
        """Ask at once, within the budget. An unusable reply is asked for once more.

        Unless `keep` is set, nothing of these calls is written down.
        """
        answers: dict[int, Answer[Any]] = {}

        def attempt(place: int, fault: str | None = None) -> _Attempt:
            question = questions[place]
            model, limit = self._model_of(question.role), self._budget.reply_tokens
            label = question.label + ", again" * bool(fault)
            return _Attempt(place, label, question.request(model, limit, fault), bool(fault))

        def settle(made: _Attempt, reply: Reply) -> str | None:
            try:
                answers[made.place] = Answer(questions[made.place].read(reply))
            except InputError as error:
                answers[made.place] = Answer(None, str(error))
                if not made.is_retry and reply.finish != "refused":
                    waiting.append(attempt(made.place, str(error)))
            return answers[made.place].fault

        waiting = deque(map(attempt, range(len(questions))))
        self._work_through(waiting, settle, keep)
        return [answers[place] for place in range(len(questions))]

    def fact(self, label: str, kind: type[T], find: Callable[[], T]) -> T:
        """Something else from outside, found once and from then on read from the recording."""
        if label not in self._tape.facts:
            self._need_client(label)
            self._tape.facts[label] = msgspec.Raw(msgspec.json.encode(find()))
            self.save()
        return _read(self._tape.facts[label], kind)

    def steps(self, kind: type[T], find: Callable[[], T | None]) -> Iterator[T]:
        """The recorded steps and then, unless this is a replay, new ones until there is none."""
        for recorded in list(self._tape.steps):
            yield _read(recorded, kind)
        while not self.is_replay and (step := find()) is not None:
            self._tape.steps.append(msgspec.Raw(msgspec.json.encode(step)))
            self._save_progress()
            yield step

    @property
    def is_replay(self) -> bool:
        return self._client is None

    def has_asked(self, start_of_label: str) -> bool:
        return any(label.startswith(start_of_label) for label in self._tape.calls)

    def sessions(self) -> list[Session]:
        first = Session(id=self.id, task=self._recording.task, turns=self.turns)
        return [first, *(replace(s, id=f"{self.id}/{s.id}") for s in self.other_groups)]

    def save(self) -> None:
        if len(self.turns) >= len(self._recording.turns):  # Fewer, while a resumed run catches up.
            self._recording.turns = self.turns
        if self._path is not None:
            self._recording.save(self._path, self.sessions()[1:])

    def _save_progress(self) -> None:
        self._tape.result = None  # That of a pause, which is over.
        self.save()

    def _work_through(
        self, waiting: deque[_Attempt], settle: Callable[[_Attempt, Reply], str | None], keep: bool
    ) -> None:
        finished: SimpleQueue[tuple[_Attempt, Reply | BaseException]] = SimpleQueue()
        flying: dict[str, int] = {}  # The tokens held back for each call in flight.
        failure: BaseException | None = None
        # After a failure nothing more is sent, but what is in flight is paid for, and is kept.
        while flying or (waiting and failure is None):
            if waiting and (recorded := self._tape.calls.get(waiting[0].label)):
                settle(waiting.popleft(), recorded.reply)
            elif waiting and failure is None and self._has_room(waiting[0], flying):
                made = waiting.popleft()
                flying[made.label] = most_tokens(made.request)
                self._send(made, finished)
            else:
                made, reply = finished.get()
                del flying[made.label]
                if isinstance(reply, BaseException):
                    failure = failure or reply
                    continue
                call = Call.of(made.request, reply)
                if keep:  # First of all, since it is paid for.
                    self._tape.calls[made.label] = call
                    self._save_progress()
                if fault := settle(made, reply):
                    call.usable = False
                    self.save()
                self.usage.add(call)
                self._progress(Progress(made.label, True, fault if keep else None, self.usage))
        if failure is not None:
            raise failure

    def _has_room(self, made: _Attempt, flying: dict[str, int]) -> bool:
        """Whether to send this now, or wait for a call in flight. With none, it raises."""
        self._need_client(made.label)
        budget, usage, needed = self._budget, self.usage, most_tokens(made.request)
        if usage.calls + len(flying) >= budget.calls:
            shortage = f"the budget of {budget.calls:,} calls is spent"
        elif usage.tokens + sum(flying.values()) + needed > budget.tokens:
            shortage = (
                f"{usage.tokens:,} of the budget of {budget.tokens:,} tokens are spent, "
                f"and the next call may take {needed:,}"
            )
        else:
            return len(flying) < budget.concurrency
        if not flying:
            raise BudgetError(shortage)
        return False

    def _send(
        self, made: _Attempt, finished: SimpleQueue[tuple[_Attempt, Reply | BaseException]]
    ) -> None:
        client = self._need_client(made.label)

        def call() -> None:
            try:
                finished.put((made, _checked(client.complete(made.request))))
            except BaseException as error:
                finished.put((made, error))

        self._progress(Progress(made.label, False, None, self.usage))
        # A pool's threads are joined at exit, so Ctrl-C would wait for the slowest model.
        Thread(target=call, daemon=True).start()

    def _need_client(self, label: str) -> Client:
        if self._client is None:
            raise InputError(f"the recording has nothing for {label!r}: resume the run first")
        return self._client


def _checked(reply: object) -> Reply:
    """Constructors check nothing, and a bad reply in the recording would make it unreadable."""
    if not isinstance(reply, Reply):
        raise InputError(f"a client must return a Reply, not {type(reply).__name__}")
    try:
        return msgspec.json.decode(msgspec.json.encode(reply), type=Reply)
    except (TypeError, ValueError) as error:
        raise InputError(f"the client's Reply is not valid: {error}") from None


def _read(recorded: msgspec.Raw, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(recorded, type=kind)
    except msgspec.ValidationError as error:
        raise InputError(f"the recording is damaged: {error}") from None
