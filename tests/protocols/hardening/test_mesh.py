import pytest
from msgspec.structs import replace

from dissensus.protocols import hardening as h
from dissensus.protocols.hardening.mesh import examine
from tests.protocols.hardening import parties as p

NOTE = h.ContextEntry("event", "Revenue was $9M.", id="note")


def turn_with(*constraints, by="finance", round=1):
    turn = p.turn(by, round, "Go.")
    claims = (*turn.expansion.constraints, *constraints)
    expansion = replace(turn.expansion, constraints=claims)
    return replace(turn, expansion=expansion, cited=(p.EVIDENCE, NOTE))


def checked(*claims, earlier=()):
    found = {c.claim: c for c in examine(turn_with(*claims), earlier).claims}
    return [found[claim] for claim in claims]


def kinds(turn, earlier=()):
    return [mode.kind for mode in examine(turn, earlier).failure_modes]


@pytest.mark.parametrize(
    ("claim", "downgrade"),
    [
        (h.Claim("Sales are up.", "verified"), "it cites no evidence"),
        (h.Claim("Sales are up.", "verified", ("books", "web")), "no evidence has the id web"),
        (h.Claim("Revenue was $9M.", "verified", ("note",)), "no evidence has the id note"),
        (h.Claim("Revenue was $9M.", "verified", ("books",)), "the evidence does not bear out $9M"),
        (
            h.Claim("It is free of asbestos.", "verified", ("books",)),
            "the evidence is about something else",
        ),
        (h.Claim("So we grow.", "inferred"), "it cites no claim"),
        (h.Claim("So we grow.", "inferred", ("fact", "x")), "no grounded claim has the id x"),
        (h.Claim("So we grow.", "inferred", ("me",), id="me"), "no grounded claim has the id me"),
        (h.Claim("Sales are up."), None),
        (h.Claim("Sales are up.", refs=("books",)), None),
    ],
)
def test_a_tag_must_be_earned(claim, downgrade):
    [result] = checked(claim)
    assert (result.grounding, result.downgrade) == ("pattern-match", downgrade)


def test_grounding_follows_a_chain_in_any_order_but_not_a_circle():
    links = [("a", "b"), ("b", "fact"), ("c", "d"), ("d", "c")]
    claims = [h.Claim(id, "inferred", (ref,), id) for id, ref in links]
    assert [c.grounding for c in checked(*claims)] == ["inferred"] * 2 + ["pattern-match"] * 2


def test_a_guess_cannot_borrow_the_id_of_a_fact():
    _, built_on_it = checked(h.Claim("Guess.", id="fact"), h.Claim("So.", "inferred", ("fact",)))
    assert built_on_it.grounding == "pattern-match"


def test_inference_from_another_agents_latest_turn():
    other = examine(turn_with(h.Claim("A guess.", id="guess"), by="strategy"), [])
    claims = [
        h.Claim(r, "inferred", (r,)) for r in ("strategy/fact", "strategy/guess", "strategy/")
    ]
    found = [c.grounding for c in checked(*claims, earlier=[other])]
    assert found == ["inferred", "pattern-match", "pattern-match"]
    silent = examine(h.Contributed("strategy", 2), [other])
    assert checked(claims[0], earlier=[other, silent])[0].grounding == "pattern-match"


def test_three_ungrounded_claims_are_a_hallucination_risk():
    guesses = [h.Claim(p.fresh_text("g", n)) for n in range(3)]
    assert kinds(turn_with(*guesses[:2])) == []
    assert kinds(turn_with(*guesses)) == ["hallucination_risk"]


@pytest.mark.parametrize(
    ("tag", "found"), [("pattern-match", []), ("verified", ["hallucination_risk"])]
)
def test_alternatives_may_be_guesses_if_they_say_so(tag, found):
    turn = p.turn("finance", 1, "Go.")
    options = tuple(h.Claim(p.fresh_text("g", n), tag) for n in range(3))
    assert kinds(replace(turn, expansion=replace(turn.expansion, alternatives=options))) == found


def test_expansion_without_compression_is_chaos():
    assert kinds(replace(p.turn("finance", 1, "Go."), compression=None)) == ["chaos"]
    assert kinds(h.Contributed("finance", 1, failure="Junk.")) == []


def worded(turn, reword):
    def again(said):
        if isinstance(said, tuple):
            return tuple(map(again, said))
        return replace(said, text=reword(said.text))

    steps = (again(getattr(turn.expansion, step)) for step in h.Expansion.__struct_fields__)
    return replace(turn, expansion=h.Expansion(*steps))


def test_a_fossil_is_found_whatever_its_first_forty_characters():
    first = p.turn("finance", 1, "Go.")
    earlier = [examine(first, [])]
    assert kinds(first, earlier) == ["fossil"]
    assert kinds(worded(first, lambda text: f"Again, {text}"), earlier) == ["fossil"]
    assert kinds(replace(first, by="strategy"), earlier) == []


def test_a_shared_opening_is_no_fossil():
    def formal(round):
        opening = "With regard to the matter that is before us, "
        return worded(p.turn("finance", round, "Go."), lambda text: opening + text)

    assert kinds(formal(2), [examine(formal(1), [])]) == []


def test_one_sentence_in_every_step_is_a_fossil():
    assert "fossil" in kinds(worded(p.turn("finance", 1, "Go."), lambda _: "We should open it."))
