import pytest

from dissensus.protocols.names import identity


@pytest.mark.parametrize(
    "name", ["ZOE ADA", " zoe.ada ", "Zoë Ada", "Zoe A\u200bda", "\uff3aoe Ada", "Zoe Ada\ufe0f"]
)
def test_no_spelling_disguises_anybody(name):
    assert identity(name) == identity("Zoe Ada")


@pytest.mark.parametrize(("a", "b"), [("राम", "रमा"), ("🦊", "🐻"), ("agent-1", "agent-10")])
def test_other_names_stay_apart(a, b):
    assert identity(a) != identity(b)
