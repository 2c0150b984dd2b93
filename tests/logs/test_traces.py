"""Spans resend the history. The conversation must come back once, with its real repeats."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissensus.logs import read


def span(time, sent, answer, *, name="chat", trace="t", length=5, **attributes):
    def messages(pairs):
        return json.dumps(
            [{"role": r, "parts": [{"type": "text", "content": c}]} for r, c in pairs]
        )

    attributes["gen_ai.input.messages"] = messages(sent)
    attributes["gen_ai.output.messages"] = messages([("assistant", answer)])
    times = {"start_time": time, "end_time": time + length}
    return {
        "trace_id": trace,
        "span_id": f"{name}{time}",
        "name": name,
        "attributes": attributes,
        **times,
    }


def spans_of(exchanges, window=None):
    history, spans = [], []
    for time, (question, answer) in enumerate(exchanges):
        history.append(("user", question))
        spans.append(span(10 * time, history[-(window or 0) :], answer))
        history.append(("assistant", answer))
    return spans


def judged(spans):
    [entry] = read(spans)
    return [turn.text for turn in entry.session.turns if turn.kind != "prompt"]


exchanges = st.lists(st.tuples(st.sampled_from("abx"), st.sampled_from("xyz")), min_size=1)


@given(exchanges, st.randoms())
def test_any_conversation_comes_back_as_it_was(exchanges, random):
    spans = spans_of(exchanges) * 2  # Exporters retry.
    random.shuffle(spans)
    assert judged(spans) == [text for exchange in exchanges for text in exchange]


def test_a_loop_survives_a_trimmed_history():
    assert judged(spans_of([("again", "no")] * 6, window=3)) == ["again", "no"] * 6


def test_agents_who_hear_each_other_as_the_user_do_not_repeat():
    spans = [
        span(0, [("user", "go")], "one"),
        span(10, [("user", "go"), ("user", "one")], "two"),
        span(20, [("user", "go"), ("assistant", "one"), ("user", "critic: two")], "three"),
    ]
    assert judged(spans) == ["go", "one", "two", "three"]


def test_an_instruction_added_to_every_call_counts_once():
    history, spans = [("user", "go")], []
    for time, answer in enumerate("abc"):
        spans.append(span(10 * time, [*history, ("user", "Continue.")], answer))
        history.append(("assistant", answer))
    assert judged(spans) == ["go", "Continue.", "a", "b", "c"]


def test_a_history_pasted_into_one_prompt_is_not_judged_again():
    answers = [f"This is finding number {number} of the review." for number in range(3)]
    spans = [
        span(10 * i, [("user", " ".join(["So far:", *answers[:i]]))], answers[i]) for i in range(3)
    ]
    assert judged(spans) == ["So far:", *answers]


def test_one_call_recorded_twice_counts_once_but_parallel_calls_each_count():
    outer = span(0, [("user", "q")], "a", name="ChatOpenAI", length=9)
    assert judged([outer, span(1, [("user", "q")], "a")]) == ["q", "a"]
    assert judged([outer, span(1, [("user", "q")], "a", name="ChatOpenAI")]) == ["q", "a", "a"]


def test_traces_of_one_session_are_joined():
    first, second = spans_of([("a", "b"), ("c", "d")])
    second["trace_id"] = "u"
    assert [entry.session.id for entry in read([first, second])] == ["t", "u"]
    for one in (first, second):
        one["attributes"]["session.id"] = "s"
    assert judged([first, second]) == ["a", "b", "c", "d"]


def test_messages_in_span_events():
    events = [
        {"name": "gen_ai.user.message", "attributes": {"content": '[{"text": "q"}]'}},
        {"name": "gen_ai.choice", "attributes": {"message": '[{"text": "a"}]'}},
    ]
    assert judged([{"trace_id": "t", "attributes": {}, "events": events}]) == ["q", "a"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"start_time": "noon"}, "malformed"),
        ({"attributes": {"gen_ai.input.messages": '[{"role": "us'}}, "cut off"),
    ],
)
def test_a_damaged_span_fails_its_own_trace(damage, cause):
    broken, fine = read([span(0, [], "a"), span(9, [], "b") | damage, span(0, [], "c", trace="u")])
    assert cause in broken.error
    assert fine.error is None
