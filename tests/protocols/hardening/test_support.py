import pytest

from dissensus.protocols.hardening import ContextEntry, Figure
from dissensus.protocols.hardening.support import unsupported

MINUTES = ContextEntry(
    "evidence",
    "The board has not approved the $4M lease. Audit logs hold personal data of EU staff, so they "
    "need an impact assessment. Revenue for March is not audited. Churn rose 4%.",
    figures=(Figure("revenue", 1_465_000, "USD"), Figure("runway", 18, "months")),
)


@pytest.mark.parametrize(
    "claim",
    [
        "The board hasn't approved the lease.",
        "However, the logs are holding personal data.",
        "According to the latest figures, churn rose 4%.",
        "An impact assessment is needed.",
        "Revenue in March was $1.465M.",
        "We have a runway of no more than 18 months.",
        "Churn rose 4% and the lease is not approved.",
    ],
)
def test_what_the_evidence_says(claim):
    assert unsupported(claim, [MINUTES]) is None


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("The moon has 18 craters.", "about something else"),
        ("The warranty runs 18 months.", "about something else"),
        ("The EU has fined our supplier.", "does not say"),
        ("Revenue was $1.465M and the CEO has resigned.", "does not say 'the CEO has resigned.'"),
        ("The board has approved the lease.", "a negation"),
        ("The board approved the $4M lease.", "a negation"),
        ("They need no impact assessment.", "a negation"),
        ("Churn didn't rise 4%.", "a negation"),
    ],
)
def test_what_it_does_not(claim, reason):
    assert reason in unsupported(claim, [MINUTES])
