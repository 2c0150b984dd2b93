import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import dissensus as ds
from tests import reference

pytestmark = pytest.mark.host_only

PIECES = ["the", "Plan", "x_1", "42", "A" * 16, "b" * 17, "Café", "ПЛАН", "Straße", "𐐀", "한글"]
SEPARATORS = [" ", "\n", ", ", "-", "’", "\0", "\xa0", "\ud83d", "𝄞", "@[`{/:", " " * 70]


def assert_words(text, words):
    assert_allclose(ds.encode([text])[0], reference.embed(words), atol=1e-7)


@given(st.lists(st.sampled_from(PIECES + SEPARATORS), max_size=60).map("".join))
def test_mixed_text(text):
    assert_words(text, reference.words(text))


@given(st.text(st.characters(max_codepoint=255), max_size=300))
def test_any_latin_1_text(text):
    text = text.replace("\xad", "")
    assert_words(text, reference.words(text))


@pytest.mark.parametrize("length", [15, 16, 17, 63, 64, 65, 2047, 2048, 2049, 9000])
def test_words_across_block_boundaries(length):
    for text in ["w" * length, "w" * length + " end", " " * length + "end", "a " * length]:
        assert_words(text, text.split())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ΟΔΟΣ οδος", ["οδοσ"] * 2),
        ("STRASSE Straße İzmir", ["strasse", "strasse", "izmir"]),
        ("ＡＢＣ１２", ["abc12"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("co\xadoperate a\u200bb", ["cooperate", "a", "b"]),
        ("我们同意。ok", ["我", "我们", "们同", "同意", "ok"]),
        ("GPUを使う", ["gpu", "を", "を使", "使う"]),
        ("葛\U000e0100城 ▶\ufe0f", ["葛", "葛城", "▶"]),
        ("𠀀𠀁", ["𠀀", "𠀀𠀁"]),
        ("ตกลง", ["ต", "ตก", "ตกล", "กลง"]),
        ("done✅👍👍 ❤\ufe0f", ["done", "✅", "👍", "👍", "❤"]),
    ],
)
def test_what_counts_as_a_word(text, words):
    assert_words(text, words)
    assert_words(f"{text} " * 40, words * 40)


def test_blank_texts_share_one_unit_vector():
    assert (ds.encode(["", " \n", "...", "\u200d"]) == 1 / 16).all()


def test_unrelated_texts_are_far_apart():
    vectors = ds.encode([" ".join(f"w{i}x{j}" for j in range(30)) for i in range(200)])
    cosines = ds.cosine_matrix(vectors, vectors)[np.triu_indices(200, 1)]
    assert abs(cosines.mean()) < 0.003
    assert cosines.std() == pytest.approx(1 / 16, rel=0.05)


def test_the_vectors_never_change():
    """Stored codebooks and profiles depend on these bits, on every platform and Python."""
    texts = ["".join(map(chr, range(start, start + 512))) for start in range(0, 0x110000, 512)]
    digest = hashlib.sha256(ds.encode(texts).tobytes()).hexdigest()
    assert digest[:16] == "4024c55616b57c0a"


def test_any_iterable_of_strings():
    expected = ds.encode(["a b", "c"])
    assert (expected.dtype, ds.encode([]).shape) == (np.float32, (0, 256))
    for texts in [("a b", "c"), np.array(["a b", "c"]), iter(["a b", "c"])]:
        assert (ds.encode(texts) == expected).all()
