import pytest


@pytest.fixture
def looping():
    """What a writer and a critic say in turn."""
    return ["Here is the summary of the March figures."] * 20, ["Please make it shorter."] * 20


@pytest.fixture
def progressing():
    writer = [
        "Revenue rose by a tenth, led by renewals in Spain.",
        "Churn fell once onboarding calls became mandatory.",
        "Hiring lags the plan by three engineers.",
        "Cash covers nineteen months at the present burn.",
        "I propose a pricing experiment for April.",
    ]
    critic = [
        "Say something about customers who left.",
        "What about headcount?",
        "The board will ask about runway.",
        "End on one recommendation.",
        "That reads well; send it to the auditors.",
    ]
    return writer, critic
