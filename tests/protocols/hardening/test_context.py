import random
import zlib
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import product

import numpy as np
import pytest

from dissensus import InputError
from dissensus.protocols.hardening.context import Context, ContextEntry, Figure, engine, memory
from tests.protocols.hardening.context_reference import WEEK, Kept, SlowContext

WORDS = ["budget", "runway", "churn", "launch", "audit", "vendor", "the", "not", "7", "margin"]


class Clock:
    now = 1e9

    def __call__(self):
        return self.now


class Directions:
    """One of a few directions for each text, so that no cosine is near a threshold."""

    table = ((9e4, 0, 0), (3, 4, 0), (0, 1, 0), (-1, 0, 0), (1, 1, 1))

    def encode(self, texts):
        return [self.table[zlib.crc32(text.encode()) % 5] for text in texts]


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def context(clock):
    return Context(ttl=100, clock=clock)


def event(text, **fields):
    return ContextEntry("event", text, **fields)


def texts(hits):
    return [hit.entry.text for hit in hits]


@pytest.mark.parametrize(("seed", "encoder"), [(0, None), (1, None), (2, Directions())])
def test_agrees_with_the_slow_reference(seed, encoder, clock, monkeypatch):
    monkeypatch.setattr(memory, "_BLOCK", 3)
    rng, said = random.Random(seed), [WORDS[:8]]
    fast, slow = Context(encoder, 3000, clock), SlowContext(encoder, 3000)
    dropped = found = 0
    for _ in range(400):
        clock.now += rng.choices([0, 50, 550, WEEK], [10, 10, 3, 0.5])[0]
        words = rng.choices(WORDS, k=rng.randint(1, 8))
        if rng.random() < 0.75:
            if rng.random() < 0.5:
                words = list(rng.choice(said[-10:]))
                at = rng.randrange(len(words))
                words[at : at + rng.randint(0, 1)] = rng.choices(WORDS, k=rng.randint(0, 1))
            said.append(words := words or ["blank"])
            kind = rng.choices(["event", "task", "evidence"], [20, 3, 1])[0]
            entry = ContextEntry(kind, " ".join(words), importance=rng.random() * 0.63)
            twins, kept = slow.twins(entry, clock.now), fast.add(entry)
            if twins:
                [twin] = [twin for twin in twins if twin.entry == kept]
                twin.written, twin.importance = clock.now, max(twin.importance, entry.importance)
                dropped += 1
            else:
                assert kept.text == entry.text
                slow.kept.append(Kept(kept, clock.now, entry.importance))
        else:
            query, k = " ".join(words[:3]), rng.randint(1, 3)
            scores, hits = slow.scores(query, clock.now), fast.search(query, k)
            best = pytest.approx(sorted(scores.values(), reverse=True)[:k], abs=5e-4)
            assert [hit.score for hit in hits] == best
            assert [scores[hit.entry.id] for hit in hits] == best
            for kept in slow.live(clock.now):
                kept.reads += any(hit.entry == kept.entry for hit in hits)
            found += len(hits)
        assert fast.entries() == [kept.entry for kept in slow.live(clock.now)]
    assert min(dropped, found) > 20


def test_a_hit_shows_the_parts_of_its_score(context, clock):
    context.add(event("Churn doubled", importance=0.8))
    context.search("churn")
    clock.now += WEEK
    [hit] = context.search("churn doubled")
    assert (hit.recency, hit.frequency, hit.importance) == (0.5, 0.1, 0.8)
    assert (hit.relevance, hit.score) == pytest.approx((1, 0.5 + 0.1 + 0.01 + 0.16))


def test_a_winner_is_found_though_it_lost_when_standings_were_last_taken(clock):
    context = Context(ttl=100 * WEEK, clock=clock)
    context.add(event("Audit", id="old", importance=0.99998))
    clock.now += 20 * WEEK
    context.add_all(event(f"Other {n}") for n in range(100))
    context.add(event("Audit", id="new", importance=0))
    assert context.search("audit", 1, read=False)[0].entry.id == "new"
    clock.now += 500
    assert context.search("audit", 1, read=False)[0].entry.id == "old"


def test_a_word_matches_only_the_entries_that_hold_it(context):
    context.add_all(event(f"Ticket {n} mentions topic{n} and item{n}") for n in range(2000))
    assert texts(context.search("topic77")) == ["Ticket 77 mentions topic77 and item77"]
    assert context.search("giraffe") == []


@pytest.mark.parametrize(
    ("query", "text"),
    [("BUDGETS?", "The budget's size"), ("预算", "明年的预算很紧"), ("बजट", "यह बजट छोटा है")],
)
def test_search_ignores_case_and_plurals_in_any_script(context, query, text):
    context.add_all([event(text), event("Something else")])
    assert texts(context.search(query)) == [text]


def test_short_term_entries_expire_unless_they_are_promoted(context, clock):
    plain, twice, thrice = context.add_all(map(event, ["plain", "twice", "thrice"]))
    lasting = context.add_all(
        [event("weighty", importance=0.6), ContextEntry("evidence", "fact", importance=0)]
    )
    for query in "twice thrice", "twice thrice", "thrice":
        context.search(query)
    context.search("twice", read=False), context.get(twice.id), context.entries()
    assert [context.is_long_term(e.id) for e in (plain, twice, thrice)] == [False, False, True]
    clock.now += 100
    assert context.entries() == [thrice, *lasting]
    assert (context.get(plain.id), context.search("plain"), len(context)) == (None, [], 3)


def test_a_repeat_renews_the_earlier_entry(context, clock):
    first = context.add(event("The vendor has missed its delivery date again"))
    clock.now += 90
    assert context.add(event("Vendor has missed its delivery date again!", source="Ops")) == first
    clock.now += 90
    assert context.entries() == [first]


@pytest.mark.parametrize(
    "other",
    [
        {"id": "mine"},
        {"topic": "roi"},
        {"decision": "d2"},
        {"source": "audit.csv"},
        {"figures": [Figure("revenue", "1465000.01", "USD")]},
        {"figures": [Figure("revenue", 1465000, "EUR")]},
    ],
)
def test_the_same_words_are_not_always_the_same_entry(context, other):
    fields = {"figures": [Figure("revenue", 1465000, "USD")]}
    context.add(ContextEntry("evidence", "Revenue beat the budget", **fields))
    context.add(ContextEntry("evidence", "Revenue beat the budget", **fields | other))
    assert len(context) == 2


def test_an_id_never_changes_its_meaning(context):
    first = context.add(ContextEntry("evidence", "Runway is 18 months", id="runway"))
    assert context.add(first) == first
    with pytest.raises(InputError, match="'runway' is taken by another entry"):
        context.add_all([event("New"), ContextEntry("evidence", "Runway is 9 months", id="runway")])
    assert context.entries() == [first]
    assert context.add(event("New")).text == "New"


@pytest.mark.parametrize("template", ["{} {} {} {}", "The ticket from {}{}{}{} was closed today"])
def test_adding_compares_an_entry_with_few_others(template, context, monkeypatch):
    compared = []
    monkeypatch.setattr(engine, "repeats", lambda *pair: compared.append(pair))
    syllables = [[f"{letter}{vowel}" for vowel in "aeiouy"] for letter in "bdfg"]
    context.add_all(event(template.format(*name)) for name in product(*syllables))
    assert len(context) == 6**4
    assert compared == []


def test_expired_entries_free_their_rows(context, clock):
    context.add(event("Keep this", importance=1))
    for n in range(500):
        clock.now += 60
        context.add(event(f"Note {n}"))
        assert len(context.search("keep", read=False)) == 1
    assert len(context._memory.entries) < 20


def test_routing_follows_produces_and_consumes(context):
    context.publish("Finance", ["budget_envelope", "roi_model"], "Spend $4M", "d1")
    context.publish("Finance", ["budget_envelope"], "Spend $50 on the tier", "d2")
    context.add(event("No overdrafts", topic="budget_envelope", importance=0.1))
    context.add_all([event("The enterprise tier is late"), event("Lunch is at noon")])
    hits = context.route("Position the enterprise tier", ["budget_envelope"], "d1")
    assert texts(hits) == ["Spend $4M", "No overdrafts", "The enterprise tier is late"]


def test_consumed_entries_are_not_cut_to_k_or_shown_twice(context):
    context.add_all(event(f"Risk {n}", topic="risks") for n in range(5))
    assert sorted(texts(context.route("risk", ["risks"], k=1))) == [f"Risk {n}" for n in range(5)]


def test_an_agent_publishes_in_place_of_its_own_earlier_output(context):
    context.add(event("Cash is tight", source="Finance", topic="budget"))
    context.publish("Treasury", ["budget"], "Hold $1M back")
    for text in "Spend $4M", "Spend $3M", "Spend $4M", "Spend $4M":
        context.publish("Finance", ["budget"], text)
        assert set(texts(context.route("?", ["budget"]))) == {
            text,
            "Cash is tight",
            "Hold $1M back",
        }


def test_related_decisions(context):
    problems = {
        "d1": "Should we invest $4M in a new enterprise tier?",
        "d2": "Should we adopt a cat?",
        "d3": "Should we raise the price of the enterprise tier?",
    }
    context.add_all(ContextEntry("decision", text, decision=d) for d, text in problems.items())
    context.add(event(problems["d3"]))
    assert [hit.entry.decision for hit in context.related(problems["d3"], exclude="d3")] == ["d1"]
    assert context.related("Should we move to a new office in Lisbon next spring?") == []


def test_figures_are_exact():
    values = [Figure("x", value).value for value in (0.1, "1234567890123456789.01", 7)]
    assert values == [Decimal("0.1"), Decimal("1234567890123456789.01"), Decimal(7)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: Figure("x", float("nan")), "finite number"),
        (lambda c: Figure("x", "1,5"), "finite number"),
        (lambda c: Figure("x", True), "finite number"),
        (lambda c: ContextEntry("note", "x"), "kind must be one of"),
        (lambda c: event(" "), "text is empty"),
        (lambda c: event("\ud800"), "not valid Unicode"),
        (lambda c: event("x" * 1_000_001), "the limit is"),
        (lambda c: event("x", importance=float("nan")), "from 0 to 1"),
        (lambda c: event("x", figures=[3]), "not Figure"),
        (lambda c: c.add("text"), "not ContextEntry"),
        (lambda c: c.search("x", 0), "positive integer"),
        (lambda c: c.search("x", kind="events"), "kind must be one of"),
        (lambda c: c.route("x", "budget"), "must be a list"),
        (lambda c: Context(ttl=0), "positive number"),
    ],
)
def test_mistakes(context, call, message):
    with pytest.raises(InputError, match=message):
        call(context)


def test_a_broken_encoder_is_an_error_and_loses_nothing():
    class Broken:
        value = np.nan

        def encode(self, texts):
            return np.full((len(texts), 3), self.value)

    context = Context(encoder := Broken())
    context.add(event("Runway"))
    with pytest.raises(InputError, match="non-finite vector for 'Runway'"):
        context.search("cash")
    encoder.value = 1
    assert texts(context.search("cash")) == ["Runway"]


def test_threads_share_a_context(context):
    def work(n):
        context.add(event(f"Note {n % 50}"))
        context.search("note")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(200)))
    assert len(context) == 50
