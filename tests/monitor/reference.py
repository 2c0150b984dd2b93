"""A slow, obvious stuck detector: strings and sets in place of hashes, tables and bit masks."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from dissensus.monitor import vocabulary
from tests.reference import lz76, words

from . import reference_text as text_rules

FILLER, THANKS, PLEASANTRY, PASSING, WAITING, DONE, PLANNING, INTENT = (
    set(listed.casefold().split()) for listed in vocabulary.BY_ROLE
)
FORMULA = THANKS | PLEASANTRY | PASSING | WAITING
IDLE = {"repeat", "blank", "courtesy", "handoff", "rehash"}


@dataclass(eq=False)
class Seen:
    number: int
    speaker: str
    kind: str
    passes_on: bool
    asks: bool = False
    waits: bool = False
    replies: bool = False
    fails: bool = False
    symbol: int = 0
    identity: object = None
    words: list = field(default_factory=list)
    terms: set = field(default_factory=set)
    new: set = field(default_factory=set)
    new_substance: set = field(default_factory=set)
    code: list = field(default_factory=list)
    is_code: bool = False
    move: str = "news"
    likeness: float = 0
    repeats: list = field(default_factory=list)
    lap: int = 64
    old_answer: bool = False


def has_digit(word):
    return any(c in "0123456789" for c in word)


def ago(past, test):
    return next((age for age, turn in enumerate(reversed(past), 1) if test(turn)), 64)


def find_copies(turn, past):
    copies = [p for p in past if (p.kind, p.identity) == (turn.kind, turn.identity)]
    if copies:
        turn.move, turn.likeness, turn.repeats = "repeat", 1, copies
        turn.lap = ago(past, lambda p: p in copies and p.speaker == turn.speaker)
    return bool(copies)


def shows_progress(turn, past, overlaps):
    best = max(overlaps, default=0)
    numbers = sum(map(has_digit, turn.new))
    if best < 0.3:
        return best > 0 and 0 < 3 * len(turn.new) <= 4 * numbers
    nearest = [p for p, overlap in zip(past, overlaps, strict=True) if overlap == best][-1]
    if best >= 0.5 and ((turn.is_code and nearest.is_code) or 0 < len(turn.new) <= 2 * numbers):
        return True
    if best == 1:
        return False
    edits = text_rules.edits(nearest.words, turn.words)
    if any(len(side) > 6 for edit in edits for side in edit) and len(turn.new) < 6:
        return False
    swaps = [come for gone, come in edits if gone and come]
    kept = len(turn.words) - sum(len(come) for _, come in edits)
    values = {word for come in swaps for word in come} - FILLER - FORMULA - PLANNING
    if values and 4 * (len(edits) - len(swaps)) <= len(swaps) and 2 * kept >= len(turn.words):
        return bool(turn.new_substance) or not turn.passes_on
    older = set().union(*(p.terms for p in past[: past.index(nearest)]))
    inherited = (turn.terms & nearest.terms) - older
    small = 4 * kept >= 3 * max(len(turn.words), len(nearest.words))
    return small and bool(turn.new) and 0 < 9 * len(nearest.new) <= 10 * len(inherited)


def judge_message(turn, past, text, pieces, recurrence):
    if not words(text):
        turn.move, turn.likeness, turn.lap = "blank", 1, 1
        return
    turn.words = [word for piece in pieces for word in words(piece)]
    turn.terms = set(turn.words) - FILLER
    turn.new = turn.terms.difference(*(p.terms for p in past))
    turn.code, turn.is_code = text_rules.fenced_code(text), text_rules.is_code(text)
    turn.identity = ("code", pieces) if turn.is_code else ("prose", turn.words)
    said = set(turn.words) if len(turn.words) <= 120 else set()
    substance = turn.terms - (said & FORMULA)
    turn.new_substance = turn.new & substance
    topics = substance - (said & PLANNING)
    turn.asks = "?" in text[-48:]
    in_kind = past and past[-1].move == "courtesy"
    polite = said & THANKS or (said & PLEASANTRY and (in_kind or not substance))
    if find_copies(turn, past):
        if polite and len(substance) <= 2:
            turn.move = "courtesy"
        return

    overlaps = [2 * len(turn.terms & p.terms) / (len(turn.terms) + len(p.terms) or 1) for p in past]
    turn.likeness = best = max(overlaps, default=0)
    same_code = [p for p in past if turn.code and p.code == turn.code]
    if same_code and len(turn.new) < 6:
        turn.move, turn.repeats, turn.lap = "repeat", same_code, ago(past, same_code.__contains__)
        return
    only_thanks = polite and not turn.new_substance and len(substance) <= 2
    if not same_code and not only_thanks and shows_progress(turn, past, overlaps):
        turn.move = "progress"
        return
    if turn.terms and len(turn.new) < 6:
        turn.likeness = max(best, (best + 1 - len(turn.new) / len(turn.terms)) / 2)
    if turn.likeness >= 0.5:
        turn.repeats = [p for p, overlap in zip(past, overlaps, strict=True) if overlap == best][
            -1:
        ]
    if recurrence > turn.likeness and len(turn.words) <= 60:
        turn.likeness = recurrence
        turn.repeats = [p for p in past if p.symbol == turn.symbol or p in turn.repeats]

    turn.move = "news" if len(turn.new) >= 6 else "remark"
    turn.lap = ago(past, lambda p: p.speaker == turn.speaker)
    if not any(map(has_digit, turn.new)):
        business = turn.asks or (past and past[-1].asks)
        if turn.passes_on and len(turn.new_substance) <= 3 and turn.lap <= 4:
            turn.move = "handoff"
        elif polite and len(turn.new_substance) <= (0 if business else 2):
            turn.move = "courtesy"
        elif not turn.new and best >= 0.5:
            turn.move = "rehash"
        elif not business and not (past and past[-1].move == "blank") and len(turn.words) <= 60:
            new = len(turn.new & topics)
            reworded = best >= 0.3 and new <= 3 and 2 * new < len(topics)
            empty = not new and len(topics) <= 2 and turn.lap < 64
            turn.move = "rehash" if reworded or empty else "news" if new >= 6 else "remark"


def stamp_reach(turn, past, text, kind):
    """Also notes what the turn's words and phrases say of it."""
    said = words(text) if len(words(text)) <= 60 else []
    said = {*said, *map("+".join, pairwise(said))}
    turn.waits = bool(said & WAITING)
    turn.passes_on |= kind == "message" and bool(said & PASSING)
    if len(past) > 1 and past[-1].move == "repeat" and past[-1].speaker != turn.speaker:
        turn.replies = past[-2].move != "progress" or past[-2].replies
    if kind == "tool_call":
        return "call"
    reply = kind == "tool_result" or turn.replies
    if said & DONE and not (reply and turn.waits):
        return "message"
    if kind == "message" and not turn.waits and said & (THANKS | PASSING | INTENT):
        return "chat"
    return "status" if reply or turn.waits else "message"


def counts_tries(progress, past, idle):
    nowhere = past[-1].kind == "tool_result" and (past[-1].fails or past[-1].waits)
    calling = any(p.kind == "tool_call" for p in idle)
    return calling and nowhere and len(progress.new) == 1 and not progress.is_code


def is_tolerated(remark, past, idle):
    if not idle or past[-1].move not in IDLE:
        return False
    if any(p.kind == "tool_call" or p.move == "handoff" for p in idle):
        return True
    if past[-1].move == "rehash" and remark.likeness >= 0.3:
        return True
    spoke = any(p.speaker == past[-1].speaker and p.move != "blank" for p in past)
    return past[-1].move == "blank" and (spoke or remark.asks or len(remark.new) <= 1)


class Reference:
    def __init__(self, threshold=0.6, similarity=0.85):
        self.threshold, self.similarity = threshold, similarity
        self.turns, self.leaders, self.run = [], [], []
        self.count = self.unanswered = self.lz = self.score = self.mean = self.patience = 0
        self.stuck = self.failing = False
        self.moving_call, self.lap = None, 64

    def observe(self, speaker, text, kind, vector):
        """Gives (stuck, score, novelty, symbol, lz, repeats)."""
        self.count += 1
        if kind == "prompt":
            return self.stuck, self.score, 1, -1, self.lz, ()
        past = self.turns[-63:]
        passes_on = kind == "tool_call" and text_rules.is_handoff_call(text)
        turn = Seen(self.count - 1, speaker, "message" if passes_on else kind, passes_on)
        recurrence = self.follow_ideas(turn, past, np.asarray(vector, float))
        pieces = text_rules.without_stamps(text, stamp_reach(turn, past, text, kind))
        if turn.kind == "message":
            judge_message(turn, past, text, pieces, recurrence)
        else:
            turn.identity = pieces
            self.judge_tool(turn, past)
        self.turns.append(turn)

        self.score = max(self.stall(turn, past, text), self.echo(turn, past))
        self.stuck = self.score + 1e-9 >= self.threshold * (0.8 if self.stuck else 1)
        repeats = tuple(p.number for p in turn.repeats)
        return self.stuck, self.score, 1 - turn.likeness, turn.symbol, self.lz, repeats

    def follow_ideas(self, turn, past, vector):
        unit = vector / np.linalg.norm(vector)
        cosines = {s: round(unit @ self.leaders[s], 12) for s in sorted(p.symbol for p in past)}
        old = max(cosines.values(), default=0) > self.similarity
        turn.symbol = max(cosines, key=cosines.get) if old else len(self.leaders)
        if not old:
            self.leaders.append(unit)
        symbols = [p.symbol for p in past]
        self.lz = lz76([*symbols, turn.symbol])
        return 0 if not old else 0.9 if self.lz == lz76(symbols) else 0.75

    def judge_tool(self, turn, past):
        call = turn.kind == "tool_call"
        if call and past and past[-1].kind != "tool_call":
            self.unanswered = 0
        if not call and self.unanswered:
            self.unanswered -= 1
            turn.move = "answer"
            turn.old_answer = any((p.kind, p.identity) == (turn.kind, turn.identity) for p in past)
        elif not find_copies(turn, past):
            self.unanswered += call
            turn.move = "action"

    def stall(self, turn, past, text):
        idle = [p for p in self.run if p.move in IDLE]
        if turn.old_answer:
            self.run += [turn] * all(not p.old_answer for p in self.run)
            if not idle:
                return 0
        elif turn.move in IDLE:
            idle.append(turn)
            self.run.append(turn)
            tool = turn.kind != "message"
            moving = turn.move == "repeat" and turn.identity == self.moving_call
            patience = 6 if tool or moving or turn.move not in ("repeat", "blank") else 4
            if tool and moving:
                patience = max(patience, 4 * min(turn.lap, 8))
            self.patience = max(self.patience, patience)
            if turn.kind != "tool_result" or all(p.kind != "tool_call" for p in idle):
                self.lap = min(self.lap, turn.lap)
            if turn.kind == "tool_result":
                self.failing = turn.fails = text_rules.reports_failure(text)
        elif turn.move == "progress" and counts_tries(turn, past, idle):
            self.run.append(turn)
        else:
            new_result = turn.move == "action" and turn.kind == "tool_result"
            if idle and (new_result or turn.move == "progress"):
                self.moving_call = past[-1].identity
            remark = turn.move == "remark" and is_tolerated(turn, past, idle)
            if remark or (self.failing and turn.move in ("remark", "news")):
                self.run.append(turn)
            else:
                self.run, self.patience, self.lap, self.failing = [], 0, 64, False
                return 0
        spent = (len(idle) + any(p.old_answer for p in self.run)) / self.patience
        counted = spent if self.lap <= min(len(self.run), 63) else min(spent, 0.5)
        return counted / (counted + 2 / 3)

    def echo(self, turn, past):
        progressing = any(p.move == "progress" for p in past[-4:])
        if turn.move == "action":
            self.mean /= 2
        elif turn.move == "progress":
            self.mean /= 4 if progressing else 1
        elif not (progressing and turn.move == "repeat"):
            own_copy = turn.move == "repeat" and turn.lap < 64
            circling = own_copy or ago(past, lambda p: p.speaker == turn.speaker) <= 4
            rate = 0.375 if turn.likeness <= self.mean else 0.25 if circling else 0.25 / 3
            self.mean += rate * min(len(turn.terms) / 8, 1) * (turn.likeness - self.mean)
        recent = [
            p.likeness
            for p in self.turns[-8:]
            if p.kind == "message" and p.move not in ("progress", "blank")
        ]
        return min(self.mean, sorted([0, 0, 0, *recent])[-3])
