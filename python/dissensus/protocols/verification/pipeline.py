"""Extract, compare, count, decide, hand off."""

from collections.abc import Iterable, Mapping
from numbers import Integral

from dissensus.errors import InputError
from dissensus.protocols.verification.verdict import Guardrail, Verdict, decide, guard
from dissensus.text.claims import Panel, Tally, convene, tally
from dissensus.text.entailment import Nli

# Working objects then die young, before the garbage collector has to walk them again and again.
_QUESTIONS_AT_ONCE = 512


def verify(
    answers: Iterable[object],
    question: str | None = None,
    quorum: int | None = None,
    *,
    guardrails: Iterable[Guardrail] = (),
    nli: Nli | None = None,
    symbolic: bool | None = None,
) -> Verdict:
    """Verify the claim that at least `quorum` of the answers state, if there is just one.

    An answer is text, a number, a `Turn`, or a mapping with `text` or `answer` and perhaps
    `confidence` or `logprobs`. None or an exception is a failed path: it counts, and supports
    nothing. `quorum` defaults to a strict majority, and at least 2.

    `nli` names a model that judges wording which the rules cannot settle; True is the default one.
    `symbolic` compares formulas with Math-Verify, by default if it is installed.
    """
    [verdict] = _verdicts([_convened(answers, question, quorum)], guardrails, nli, symbolic, 1)
    return verdict


def verify_batch(
    answers: Iterable[Iterable[object]],
    questions: Iterable[str | None] | None = None,
    quorum: int | None = None,
    *,
    guardrails: Iterable[Guardrail] = (),
    nli: Nli | None = None,
    symbolic: bool | None = None,
    threads: int | None = None,
) -> list[Verdict]:
    """`verify` for many questions at once, on all cores. `answers[i]` answer `questions[i]`."""
    if isinstance(questions, str):
        raise InputError("questions must be a list, with a question for each list of answers")
    panels = list(answers)
    asked = [None] * len(panels) if questions is None else list(questions)
    if len(asked) != len(panels):
        raise InputError(f"there are {len(panels)} lists of answers but {len(asked)} questions")
    checks, verdicts, convened = list(guardrails), [], []
    for index, paths in enumerate(panels):
        try:
            convened.append(_convened(paths, asked[index], quorum))
        except InputError as error:
            raise InputError(f"question {index}: {error}") from None
        if len(convened) == _QUESTIONS_AT_ONCE:
            verdicts += _verdicts(convened, checks, nli, symbolic, threads)
            convened = []
    return verdicts + _verdicts(convened, checks, nli, symbolic, threads)


def _convened(
    answers: Iterable[object], question: str | None, quorum: int | None
) -> tuple[Panel, dict[int, float]]:
    if type(answers) is not list and (
        isinstance(answers, str | bytes | Mapping) or not isinstance(answers, Iterable)
    ):
        raise InputError(f"answers must be a list of paths, not {type(answers).__name__}")
    if quorum is not None and (
        isinstance(quorum, bool) or not isinstance(quorum, Integral) or not 1 <= quorum < 2**32
    ):
        raise InputError(f"quorum must be a number of paths, 1 or more, not {quorum!r}")
    return convene(answers, question, quorum and int(quorum))


def _verdicts(
    convened: list[tuple[Panel, dict[int, float]]],
    guardrails: Iterable[Guardrail],
    nli: Nli | None,
    symbolic: bool | None,
    threads: int | None,
) -> list[Verdict]:
    tallies = tally([panel for panel, _ in convened], nli=nli, symbolic=symbolic, threads=threads)
    verdicts = []
    for (panel, confidences), result in zip(convened, tallies, strict=True):
        if not isinstance(result, Tally):
            raise result
        verdicts.append(decide(result, panel.quorum, confidences))
    checks = list(guardrails)
    return [guard(verdict, checks) for verdict in verdicts] if checks else verdicts
