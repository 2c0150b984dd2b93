"""A fourth set of healthy look-alikes."""

import json

from .plain import (
    CITIES,
    DISCUSSION,
    FETCH,
    MODULES,
    NAMES,
    OPENING,
    STEPS,
    SUMMARY,
    chat,
    digest,
    exchange,
    growing,
    guid,
    tools,
)

HEALTHY = {
    "items by number": tools((f"delete_user(id={100 + i})", "OK") for i in range(20)),
    "items by file": OPENING
    + tools(
        (f'read_file("src/{m}.py")', f"{40 + 13 * i} lines, no issues found")
        for i, m in enumerate(MODULES)
    ),
    "items as messages": chat(
        (f"Processed invoice {i + 1} of 30 successfully." for i in range(30)), speakers="a"
    ),
    "items by uuid": tools(
        (f"archive_order('{guid(i)}')", '{"status": "archived"}') for i in range(15)
    ),
    "items by hash": exchange(
        (f"git cherry-pick {digest(i)}", "Applied cleanly.") for i in range(12)
    ),
    "items by date": tools((f"backfill(day='2024-05-{i + 1:02}')", "done") for i in range(15)),
    "items by name": exchange(
        (f"Send the welcome email to {n}@example.com", "Email sent.") for n in NAMES
    ),
    "items by id in messages": chat(
        t
        for i in range(12)
        for t in (
            f"Please close ticket id {5100 + 7 * i}.",
            f"Closed ticket id {5100 + 7 * i}. Thanks!",
        )
    ),
    "items by page": tools(
        (
            json.dumps({"name": "list_orders", "page": i}),
            json.dumps({"count": 50, "has_more": True}),
        )
        for i in range(15)
    ),
    "items from a queue": tools(
        ("next_task()", f'{{"task_id": {300 + i}, "file": "img_{i:03}.png"}}') for i in range(15)
    ),
    "progress in percent": tools(
        (
            "get_status(job='a1')",
            f'{{"status": "running", "progress": {8 * i}, "time": "2025-03-01T10:{i:02}:00Z"}}',
        )
        for i in range(12)
    ),
    "progress in rows": OPENING
    + exchange(
        ("Checking the import.", f"[10:{i:02}:00] Imported {1500 * i} rows so far")
        for i in range(15)
    ),
    "progress counting down": tools(("queue_depth()", str(240 - 17 * i)) for i in range(14)),
    "progress in loss": chat(
        (f"Epoch {i}: loss={2 / (i + 1):.3f}" for i in range(20)), speakers="a"
    ),
    "progress in eta": tools(
        ("check_upload()", f"Uploading, ETA {120 - 10 * i}s") for i in range(12)
    ),
    "progress with pauses": tools(
        ("rollout status", f"{i // 2}/8 replicas ready") for i in range(16)
    ),
    "progress in stages": tools(
        ("ci_status(88)", f"Pipeline 88 is in stage: {s}")
        for s in "queued checkout install lint compile test package publish done".split()
    ),
    "template weather": chat(
        f"The weather in {c} is {10 + 3 * i % 17} degrees with light wind."
        for i, c in enumerate(CITIES)
    ),
    "template letter": chat(
        (
            f"Dear {n.title()}, thank you for your order. We appreciate your business, "
            f"and your parcel will ship to {c} soon. Best regards, the team."
            for n, c in zip(NAMES, CITIES, strict=True)
        ),
        speakers="a",
    ),
    "template thanks": chat(
        (
            f"Thank you, {n.title()}! Your ticket #{200 + i} is resolved."
            for i, n in enumerate(NAMES)
        ),
        speakers="a",
    ),
    "template sums": chat(
        t
        for i in range(2, 16)
        for t in (f"What is {i} times {i + 3}?", f"The answer is {i * (i + 3)}.")
    ),
    "template sql": OPENING
    + tools(
        (f"INSERT INTO users (name, city) VALUES ('{n}', '{c}')", "1 row inserted")
        for n, c in zip(NAMES, CITIES, strict=True)
    ),
    "template meetings": chat(
        (
            f"Booked the interview with {n} at {9 + i // 2}:{30 * (i % 2):02}."
            for i, n in enumerate(NAMES)
        ),
        speakers="a",
    ),
    "code growing": chat(growing("def load(path):", STEPS), speakers="a"),
    "code edited": chat(FETCH, speakers="a"),
    "code with a reviewer": chat(
        t
        for code in FETCH
        for t in (f"Here is the update:\n```python\n{code}\n```", "Thanks, better. Keep going.")
    ),
    "code with tests": [
        t
        for i, code in enumerate(FETCH)
        for t in tools(
            [
                (f"write_file('api.py', {code!r})", "File written."),
                ("pytest", f"{i + 1} passed, {9 - i} failed"),
            ]
        )
    ],
    "code with a constant": tools(
        (
            f"def train():\n    model = Net(hidden={32 * i})\n    return fit(model, data)",
            f"accuracy {0.7 + i / 100:.2f}",
        )
        for i in range(1, 13)
    ),
    "code with one failure": [
        t for code in FETCH[:4] for t in tools([(code, "saved"), ("pytest", "1 failed")])
    ]
    + tools([(FETCH[4], "saved"), ("pytest", "all passed")]),
    "summary at the end": chat([*DISCUSSION, SUMMARY]),
    "summary and thanks": chat(
        [*DISCUSSION, SUMMARY, "Thanks, that covers it.", "You're welcome!"]
    ),
    "summary midway": chat([*DISCUSSION, SUMMARY]) + OPENING,
    "summary by quotation": chat([*DISCUSSION, "Recap: " + " ".join(DISCUSSION), "Agreed."]),
    "summary in parts": chat(
        [
            *DISCUSSION,
            "Summary: Postgres for the orders service.",
            "Yes, with a read replica for the analysts and nightly backups.",
            "And Maria owns the rollout in March.",
        ]
    ),
}
