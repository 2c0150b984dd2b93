"""A fourth set of loops. The first word of each name gives its kind."""

import json
from itertools import cycle

from .plain import (
    DISCUSSION,
    HANDOFFS,
    LONG_THANKS,
    LOOSE_PLANS,
    OPENING,
    PLANS,
    SUMMARY,
    THANKS,
    chat,
    digest,
    exchange,
    guid,
    listed,
    tools,
)

KINDS = {
    "thanks": "courtesy",
    "blank": "blank",
    "handoff": "handoff reworded",
    "error": "error",
    "poll": "polling",
    "plan": "reworded verbatim polling",
    "verbatim": "verbatim polling",
}
LOOPS = {
    "thanks in many words": OPENING + chat(THANKS),
    "thanks from the start": chat(THANKS, 12),
    "thanks at length": OPENING + chat(LONG_THANKS),
    "thanks in two lines": OPENING + chat(["Thank you!", "You're welcome!"], 10),
    "thanks by name": OPENING
    + chat(
        f"{t}, {n}!"
        for t in listed("Thanks|Thank you so much|Many thanks|Much appreciated|Thanks again")
        for n in ["Bob", "Alice"]
    ),
    "thanks with a counter": OPENING
    + chat(f"Thank you! Great work, all done. ({i})" for i in range(12)),
    "blank": chat([""], 10),
    "blank after work": OPENING + chat(["", " ", "\n", "\t\n"], 8),
    "blank to prompts": OPENING
    + chat(
        t
        for p in listed(
            "Please continue.|Are you there?|Hello?|I got no answer, try once more.|Can "
            "you respond?|Still waiting.|Anything?"
        )
        for t in (p, "")
    ),
    "blank dots": OPENING + chat(["...", ".", "…", ""], 10),
    "poll with blank results": OPENING + tools([("read_inbox()", "")] * 7),
    "handoff in two lines": chat(
        ["Please handle this task, B.", "I think you should handle this, A."], 12
    ),
    "handoff reworded": OPENING + chat(HANDOFFS),
    "handoff among three": chat(
        (f"Delegating ticket #4821 to {to}." for to in ["coder", "tester", "planner"] * 5),
        speakers=["planner", "coder", "tester"],
    ),
    "handoff by tool": OPENING
    + tools(
        (f'transfer_to_{to}({{"ticket": 77}})', f"Transferred to {to}")
        for to in ["billing", "support"] * 4
    ),
    "handoff with a count": chat(
        f"Handing the task back to {'ba'[i % 2]} (handoff {i + 1}). Please take it from here."
        for i in range(14)
    ),
    "handoff in few words": OPENING
    + chat(
        listed(
            "Can you take this one?|No, you should do it.|I'd rather you handled it.|It's"
            " your task, please go ahead.|Please, you take it.|I'll leave it to you.|Back"
            " to you.|No, over to you.|You do it, please.|This one is yours."
        )
    ),
    "error verbatim": tools([('read_file("config.yaml")', "FileNotFoundError: config.yaml")] * 6),
    "error with attempts": tools(
        ("connect(host='db', port=5432)", f"Attempt {i + 1} failed: connection refused")
        for i in range(8)
    ),
    "error with request ids": OPENING
    + tools(
        (
            'POST /v1/charge {"amount": 50}',
            f'{{"error": "invalid_api_key", "request_id": "req_{digest(i)}"}}',
        )
        for i in range(7)
    ),
    "error with durations": OPENING
    + exchange(
        (
            "Running pytest tests/test_api.py",
            f"FAILED test_login - KeyError: 'token'. 1 failed in {0.31 + i * 0.07:.2f}s",
        )
        for i in range(8)
    ),
    "error between excuses": OPENING
    + [
        t
        for s in listed(
            "Let me install the package.|That failed, trying again.|Hmm, one more "
            "try.|Perhaps a network glitch. Retrying.|I'll run it once more.|Apologies, "
            "let me rerun the command."
        )
        for t in [
            *chat([s]),
            *tools([("pip install foolib", "ERROR: No matching distribution found for foolib")]),
        ]
    ],
    "error with call ids": tools(
        (
            json.dumps({"id": f"call_{i}", "name": "search", "arguments": {"q": "revenue"}}),
            json.dumps({"tool_call_id": f"call_{i}", "error": "403 Forbidden"}),
        )
        for i in range(8)
    ),
    "error with retries in the call": exchange(
        (f"Retry {i}: calling get_user(42)", "Error 500: Internal Server Error")
        for i in range(1, 9)
    ),
    "error with backoff": tools(
        (
            "fetch('https://api.example.com/data')",
            f"429 Too Many Requests, retry after {2**i} seconds",
        )
        for i in range(8)
    ),
    "poll with iso time": tools(
        (
            "get_status(job='a1')",
            f'{{"status": "pending", "checked_at": "2025-03-01T10:{i:02}:00Z"}}',
        )
        for i in range(10)
    ),
    "poll with epoch": OPENING
    + tools(("check_job(17)", f"status=queued ts={1712000000 + 30 * i}") for i in range(10)),
    "poll with uuid": exchange(
        ("Checking the export.", f"Export still running. Trace {guid(i)}") for i in range(10)
    ),
    "poll with short id": tools(
        ("poll()", f'{{"id": {1000 + i}, "state": "waiting"}}') for i in range(10)
    ),
    "poll with clock": chat(
        (
            f"[12:{i:02}:{7 * i % 60:02}] Deployment is still pending, 0 of 3 replicas ready."
            for i in range(12)
        ),
        speakers="a",
    ),
    "poll with number": OPENING
    + exchange(
        (f"Poll #{i}: is the build done?", f"Not yet. Status: running (elapsed {15 * i}s)")
        for i in range(1, 11)
    ),
    "poll with t": tools(("status job-9", f"job-9 PENDING t={i * 5}") for i in range(10)),
    "poll with request number": tools(
        ("GET /jobs/5", f"202 Accepted, job is processing (request req-{100 + i})")
        for i in range(10)
    ),
    "poll with date": tools(
        ("kubectl get pod web", f"web 0/1 Pending as of Mon Mar 3 9:{10 + i} AM, age {i + 1}m")
        for i in range(10)
    ),
    "plan reworded": chat(PLANS, speakers="a"),
    "plan reworded after work": OPENING + chat(PLANS),
    "plan loosely reworded": OPENING + chat(LOOSE_PLANS),
    "plan with new openers": chat(
        f"{o} analyze the data, build a model and evaluate the results."
        for o in listed(
            "I will|Let's|The plan is to|We need to|Next we should|My proposal:|I suggest"
            " we|Our strategy is to|Going forward we|I intend to"
        )
    ),
    "plan with versions": chat(
        f"Revised plan v{i}: research the market, draft the report, review it with the team."
        for i in range(1, 13)
    ),
    "plan with approval": chat(
        t
        for p, ok in zip(PLANS, cycle(["Sounds good, go ahead.", "OK.", "Please proceed."]))
        for t in (p, ok)
    ),
    "verbatim one line": OPENING + chat(["I need more information to proceed."], 6),
    "verbatim one word": OPENING + chat(["OK"], 6),
    "verbatim two lines": OPENING
    + chat(["What is the next step?", "The next step is to review the code."], 6),
    "verbatim long": chat(DISCUSSION) + chat([SUMMARY], 6),
    "verbatim calls": OPENING + tools([("ls /data", "a.csv b.csv")] * 4),
    "verbatim japanese": OPENING + chat(["もう一度確認します。"], 6),
}

STUCK = {name: (KINDS[name.split()[0]], turns) for name, turns in LOOPS.items()}
