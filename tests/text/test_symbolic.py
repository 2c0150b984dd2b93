from concurrent.futures import ThreadPoolExecutor

import pytest

import dissensus as ds
from dissensus.text import symbolic

PAIRS = [
    (r"\boxed{\frac{\sqrt{2}}{2}}", r"$\frac{1}{\sqrt{2}}$", True),
    ("(x+1)^2", "x^2 + 2x + 1", True),
    (r"The answer is $\sqrt{16}$.", "4", True),
    (r"2\pi r", r"r \cdot \pi \cdot 2", True),
    (r"\sqrt{8}", r"2\sqrt{2}", True),
    ("(x+1)^2", "x^2 + 1", False),
    (r"\sqrt{2}", "1.414214", False),
    (r"10^{-20}x", r"10^{-21}x", False),
    (r"\sqrt{10^{-40}}", "0", False),
    ("(1, 2)", "(2, 1)", False),
    (r"\sqrt{25}", "5%", False),
    ("x + y = 7", "7", False),
    ("X + 1", "x + 1", False),
    (r"\sqrt{25} \text{ km}", r"\sqrt{25} \text{ cm}", False),
]


def test_formulas_compare_symbolically_from_any_thread():
    pytest.importorskip("math_verify")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda pair: (*pair[:2], ds.equivalent(*pair[:2])), PAIRS))
    assert found == PAIRS
    assert not ds.equivalent(*PAIRS[0][:2], symbolic=False)


def test_a_timeout_is_an_error_and_spoils_nothing_else(monkeypatch):
    pytest.importorskip("math_verify")
    endless = ["(x+y+z+1)^{900}", "(x+y+z+2)^{900} + x"]
    with monkeypatch.context() as patch:
        patch.setattr(symbolic, "TIMEOUT_SECONDS", 0.5)
        with pytest.raises(ds.ComparisonError, match="took more than"):
            ds.verify(endless)
        sessions = [
            {"turns": [{"text": text, "round": 0} for text in texts]}
            for texts in (endless, ["4", "4"])
        ]
        assert ds.evaluate(sessions)["status"].to_pylist() == ["error", "ok"]
    assert ds.equivalent("x + x + 3", "2x + 3")


def test_asking_for_a_missing_extra_names_it():
    if symbolic.is_installed():
        pytest.skip("the math extra is installed")
    with pytest.raises(ds.MissingExtraError, match=r"\[math\]"):
        ds.equivalent("x", "y", symbolic=True)
