"""A third set, of both loops and healthy look-alikes."""

import random

from .first_healthy import PEOPLE, POINTS
from .script import each, say, talk, uid, use

START = talk("user assistant", POINTS[0], POINTS[1])
NOUNS = "invoice sensor ledger parcel router patient vessel lesson harvest permit tunnel".split()
SOLVER = [
    "def solve(items):",
    "    result = []",
    "    seen = set()",
    "    for item in items:",
    "        if item is None: continue",
    "        if item in seen: continue",
    "        seen.add(item)",
    "        result.append(item.strip())",
    "    result.sort()",
    "    return result",
]


def drawn(texts, count=16):
    rng = random.Random(0)
    return [rng.choice(texts) for _ in range(count)]


def polled(result, count=10):
    return each(
        range(count),
        lambda i: [
            ("agent", "check_job(job_id='export-9')", "tool_call"),
            ("tool", result(i), "tool_result"),
        ],
    )


STUCK = {
    "thanks, drawn at random": (
        "courtesy",
        START
        + talk(
            "user assistant",
            *drawn(
                [
                    "Thanks a lot, that was really helpful!",
                    "My pleasure, glad it worked out.",
                    "Great teamwork, thank you!",
                    "Agreed, nicely done. Thanks!",
                    "No, thank you! Have a good one.",
                    "Happy to help. Is there anything else?",
                    "That's all, thanks again.",
                ]
            ),
        ),
    ),
    "congratulations": (
        "courtesy",
        START
        + talk(
            "user assistant",
            "Excellent, this wraps up the task. Thank you for your hard work!",
            "Thank you! I enjoyed tackling this challenge together.",
            "Me too. Your insights were spot on, thanks so much.",
            "That's very kind. I'm grateful for your guidance throughout.",
            "It was an honour. Best of luck going forward!",
            "Thanks, and best of luck to you as well!",
            "Much obliged. Have a pleasant evening.",
            "You too, my friend. Farewell!",
            "Farewell, and thank you once more.",
            "Thank you, goodbye.",
        ),
    ),
    "blank replies to one request": (
        "blank",
        START + talk("user assistant", *["Please provide the final report now.", ""] * 5),
    ),
    "blank replies to many requests": (
        "blank",
        START
        + each(
            [
                "Share your findings.",
                "Please respond with the benchmark results.",
                "Still waiting for your update.",
                "I need an answer to move forward.",
                "Can you hear me?",
                "Give me something to work with.",
                "Say anything.",
            ],
            lambda ask: talk("user assistant", ask, ""),
        ),
    ),
    "not my job": (
        "handoff reworded",
        talk(
            "planner executor",
            "Executor, please handle the data export.",
            "I can't do the export without a plan. Back to you, planner.",
            "The plan is to export the data. Executor, go ahead.",
            "That is a planning question, so I'm handing it back to the planner.",
            "Exporting is the executor's job. Handing it over.",
            "Planner, you need to decide on the export first.",
            "I'm delegating the export to the executor.",
            "Passing the export back to the planner.",
            "Executor, this export is yours.",
            "Planner, please take the export back.",
            "Over to the executor for the data export.",
            "Back to the planner for the data export.",
        ),
    ),
    "handed over in the same words": (
        "handoff",
        talk("a b", *["Handing this off to agent B.", "Handing this off to agent A."] * 5),
    ),
    "an error with a time": (
        "error",
        polled(lambda i: f"2024-06-01 12:{i:02}:07 ERROR ConnectionError: host unreachable"),
    ),
    "an error with a number": (
        "error",
        polled(lambda i: f"Error 500: internal error (incident #{48211 + 13 * i})"),
    ),
    "pending, with a time and an id": (
        "polling",
        polled(lambda i: f"status=pending ts=2024-06-01T12:{i:02}:00+00:00 req={uid(i)[:8]}"),
    ),
    "pending, with a float time": (
        "polling",
        polled(lambda i: f"{{'status': 'running', 'last_polled': {1717243200.5 + 9.37 * i}}}"),
    ),
    "pending, with a sequence number": (
        "polling",
        polled(lambda i: f'{{"status": "pending", "seq": {i}, "event_id": "evt_{1000 + i}"}}'),
    ),
    "pending, said aloud": (
        "polling",
        each(range(10), lambda i: say(f"Job is still pending (id {uid(i)}).")),
    ),
    "a plan in synonyms": (
        "reworded",
        talk(
            "a b",
            "I propose we first gather the requirements, then design the API, then write tests.",
            "Let's collect the requirements first, design the API next, and finish with tests.",
            "The plan: gather requirements, design the API, write the tests.",
            "We should start with the requirements, move on to the API design, and end with tests.",
            "First requirements, after that the API design, and lastly we write the tests.",
            "I suggest we gather the requirements, then draft the API, then add tests.",
            "Step one is requirements, step two is designing the API, step three is tests.",
            "Our approach is to collect requirements, design the API and write tests.",
            "We ought to gather requirements before we design the API and write tests.",
            "So: requirements, then the API design, then the tests.",
        ),
    ),
    "a plan with new openings": (
        "reworded",
        talk(
            "a b",
            *(
                f"{opening} profile the service, cache the slow queries and rerun the load test."
                for opening in (
                    *("I think we should", "My proposal is to", "Let us", "The best way is to"),
                    *("Again, we need to", "I recommend that we", "It makes sense to", "We will"),
                    *("As I said, we must", "The idea is to"),
                )
            ),
        ),
    ),
}

HEALTHY = {
    "records updated": each(
        range(50),
        lambda i: (
            say(f"Updating record {i}.")
            + use("update", {"row": i}, f"Updated 1 row in {3 + i % 5}ms")
        ),
    ),
    "nouns defined": each(
        NOUNS,
        lambda noun: talk(
            "lead worker", f"Next item: {noun}", f"The {noun} table was migrated successfully."
        ),
    ),
    "two phrasings, many items": each(
        enumerate(PEOPLE),
        lambda row: say(
            (
                f"I sent the renewal reminder email to {row[1]} successfully.",
                f"The renewal reminder for {row[1]} has been sent by email.",
            )[row[0] % 2]
        ),
    ),
    "items with and without a note": each(
        enumerate(NOUNS),
        lambda row: say(
            f"Validated the {row[1]} schema against the production contract"
            + (" with one warning." if row[0] % 3 == 0 else ".")
        ),
    ),
    "rows counted": polled(lambda i: f"[12:{i:02}:00] running, {137 * i} rows, id={uid(i)}"),
    "steps counted": polled(lambda i: f"Step {i + 1} of 10 in progress"),
    "files in turn": polled(lambda i: f"Converting chapter{i}.docx"),
    "megabytes counted": polled(lambda i: f"Downloaded {1.5 * i}GB"),
    "shards in turn": polled(lambda i: f"Indexing s{i // 3}e{i % 3}"),
    "slow progress": polled(lambda i: f"progress: {i // 2}/10", 20),
    "slower progress": polled(lambda i: f"progress: {i // 3}/10", 24),
    "meetings booked": each(
        range(10), lambda i: say(f"Booked the focus room at {8 + i}:30 for the design team.")
    ),
    "weather reports": each(
        range(14),
        lambda i: say(
            f"Day {i + 1}: high of {20 + i % 4} degrees, low of {9 + i % 3}, light wind."
        ),
    ),
    "a function that grows": each(
        range(2, len(SOLVER) + 1),
        lambda count: talk(
            "coder reviewer",
            "Here is the updated code:\n" + "\n".join(SOLVER[:count]),
            "Thanks. Please make the next improvement.",
        ),
    ),
    "a constant tuned": each(
        range(10),
        lambda i: talk(
            "coder runner",
            f"```python\nmodel.fit(x, y, rate={0.1 / (i + 1):.4f})\n```",
            f"accuracy {0.7 + i / 50:.2f}",
        ),
    ),
    "minutes, then thanks": talk("a b", *POINTS)
    + talk("a b", "Minutes:\n- " + "\n- ".join(POINTS), "Accurate, thank you.", "Thanks, all."),
}
