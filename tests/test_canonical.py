import json

import pytest

from dissensus import InputError
from dissensus.canonical import canonical_json, chain_hash, content_hash


def test_keys_sort_by_utf16_and_numbers_are_spelled_as_in_javascript():
    value = {"\ufb33": 1.0, "\U0001f600": [1e21, 1e-7, -0.0], "a": "\x1f\u2028"}
    expected = '{"a":"\\u001f\u2028","\U0001f600":[1e+21,1e-7,0],"\ufb33":1}'
    assert canonical_json(value).decode() == expected


@pytest.mark.parametrize("value", [float("nan"), 2**53, {1: 2}, "\ud800", object()])
def test_what_other_languages_could_not_hash_is_refused(value):
    with pytest.raises(InputError, match="canonical JSON"):
        canonical_json([value])


@pytest.mark.parametrize("prev_sig", ["", "ab" * 32, 'é"\n\x01'])
def test_a_link_hashes_the_entry_with_the_signature_before_it(prev_sig):
    entry = {"b": [1.5, None], "a": "é"}
    assert chain_hash(prev_sig, entry) == content_hash({"prev_sig": prev_sig, "entry": entry})


def test_the_published_chain(shared_data):
    published, sig = json.loads((shared_data / "chp" / "audit-ledger.json").read_text()), ""
    for link in published["chain"]:
        sig = chain_hash(sig, link["entry"])
    assert sig == published["final_sig"]
