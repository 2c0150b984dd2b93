import pytest

import dissensus as ds


class Credulous:
    """Finds that everything entails everything, and remembers what it was asked."""

    def __init__(self):
        self.asked = []

    def entailment(self, pairs):
        self.asked += pairs
        return [1.0] * len(pairs)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The drug is safe to take.", "The drug is not safe to take."),
        ("They sold 5 cars in total.", "They sold 6 cars in total."),
        ("They flew to Rome.", "They flew to Oslo."),
        ("The dog chased the cat.", "The cat chased the dog."),
        ("Sales will rise.", "Sales will fall."),
        ("I don't know.", "I have no idea."),
    ],
)
def test_a_model_cannot_overrule_the_rules(a, b):
    model = Credulous()
    assert not ds.equivalent(a, b, nli=model)
    assert model.asked == []


def test_entailment_must_hold_both_ways():
    class OneWay:
        def entailment(self, pairs):
            return [float("puppy" in premise) for premise, _ in pairs]

    pair = ("A puppy is asleep.", "An animal is asleep.")
    assert ds.equivalent(*pair, nli=Credulous())
    assert not ds.equivalent(*pair, nli=OneWay())


def test_the_real_model_matches_paraphrases():
    pytest.importorskip("sentence_transformers")
    replies = [
        "A man is riding a bicycle down the street.",
        "A guy is cycling down the street.",
        "A man is washing a bicycle in the street.",
    ]
    assert not ds.verify(replies)
    assert ds.verify(replies, nli=True).supporters == [0, 1]
    preamble = "The committee met again and talked for a long time. " * 80
    assert not ds.equivalent(preamble + "It ate soup.", preamble + "It sang songs.", nli=True)
    with pytest.raises(ds.InputError, match="cannot load"):
        ds.verify(replies, nli="/no/such/model")
