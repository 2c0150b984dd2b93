"""The part of the R0 gate that tries a proposal's code before anyone debates it."""

from collections.abc import Mapping
from typing import Protocol

import msgspec

from dissensus.protocols.hardening.snippets import Snippet, find_code

__all__ = ["Finding", "Runner", "Screening", "Snippet", "find_code", "screen"]

MAX_CHARACTERS = 2_000_000


class Finding(msgspec.Struct, frozen=True):
    """What came of one snippet. `notes` are remarks that did not decide it."""

    passed: bool
    reason: str
    output: str = ""
    notes: tuple[str, ...] = ()


class Runner(Protocol):
    """Tries code where it can do no harm: `dissensus.sandbox.Sandbox`, or a microVM of yours."""

    def run(self, snippet: Snippet, /) -> Finding: ...


class Screening(msgspec.Struct, frozen=True):
    passed: bool
    reason: str
    findings: tuple[Finding, ...] = ()


def screen(proposal: str | Mapping[str, str], runner: Runner | None) -> Screening:
    """Passes if there is no code, or if `runner` passes all of it. In any doubt it fails.

    A proposal in parts is a mapping from their names. Each is read by itself, so that its lines
    keep their numbers, and a fence that one leaves open hides nothing in the next.
    """
    texts = {"the proposal": proposal} if isinstance(proposal, str) else proposal
    if sum(map(len, texts.values())) > MAX_CHARACTERS:
        return Screening(False, f"the proposal is longer than {MAX_CHARACTERS:,} characters")
    snippets = [(place, snippet) for place, text in texts.items() for snippet in find_code(text)]
    if not snippets:
        return Screening(True, "the proposal holds no code")
    for place, snippet in snippets:
        if not snippet.language:
            line = snippet.code.strip().partition("\n")[0]
            return Screening(
                False,
                f"line {snippet.line} of {place} looks like code ({line[:60]!r}): put it in a "
                "fenced block that names its language, or `text` if it is not code",
            )
    if runner is None:
        return Screening(False, "the proposal holds code, and there is no sandbox to try it in")
    findings: list[Finding] = []
    for place, snippet in snippets:
        findings.append(finding := _tried(snippet, runner))
        if not finding.passed:
            reason = f"the {snippet.language} code in {place} failed: {finding.reason}"
            return Screening(False, reason, tuple(findings))
    return Screening(True, "the proposal's code passed in the sandbox", tuple(findings))


def _tried(snippet: Snippet, runner: Runner) -> Finding:
    try:
        finding = runner.run(snippet)
    except Exception as error:
        return Finding(False, f"the sandbox does not work: {type(error).__name__}: {error}")
    if not isinstance(finding, Finding) or not isinstance(finding.passed, bool):
        return Finding(False, f"the sandbox does not work: it returned {finding!r:.80}")
    return finding
