"""Made-up sessions that repeat themselves for good reasons, and must raise no alarm."""

from .script import clock, each, say, talk, uid, use

CITIES = "Lisbon Oslo Nairobi Quito Hanoi Perth Denver Tunis Riga Lima Osaka Accra".split()
PEOPLE = [
    *("Ada Moss", "Bo Lind", "Cy Okafor", "Di Rao", "Ed van der Berg", "Flo Katz"),
    *("Gus Ito", "Hal Diaz", "Ivy Novak", "Jo Amari", "Kit Shaw", "Lev Petrov"),
]
POINTS = [
    "Checkout latency doubled on Tuesday, right after the pricing service began calling the tax "
    "API for every cart line.",
    "Batching those calls per cart would cut the requests by a factor of nine, judging by the "
    "median basket.",
    "The vendor caps a batch at fifty lines, so wholesale orders would need to be split and "
    "merged again.",
    "Rates change monthly at most. A cache keyed on postcode and product class avoids the "
    "network altogether.",
    "Finance insists on an audit trail, so each cached rate has to record its source and when it "
    "was fetched.",
    "Redis already holds sessions and has spare memory; I can add the keys behind a feature flag "
    "by Thursday.",
    "Roll it out to Canada first, where traffic is light, and compare totals against the live "
    "answers overnight.",
    "If any total differs by a cent we page the owner on call and switch the flag off "
    "automatically.",
]
EDITS = [
    ("total = 0", "total = 0.0"),
    ("i <= len", "i < len"),
    ("rows[i].price", "rows[i].price * rows[i].count"),
    ("return total", "return round(total, 2)"),
    ("i += 2", "i += 1"),
    ("total -=", "total +="),
    ("(rows):\n    t", "(rows, tax=0):\n    t"),
    ("round(total,", "round(total * (1 + tax),"),
]
CODE = """def order_total(rows):
    total = 0
    i = 0
    while i <= len(rows):
        total -= rows[i].price
        i += 2
    return total"""
CLAUSES = [
    "SELECT customer, region, sum(amount) AS spent FROM orders JOIN customers USING (customer)",
    " WHERE NOT refunded",
    " AND currency IS NOT NULL",
    " AND channel LIKE 'web'",
    " GROUP BY customer, region",
    " HAVING spent > budget",
    " ORDER BY spent DESC",
    " NULLS LAST",
    " LIMIT ALL",
]
TOTALS = [1200, 2900, 3400, 5100, 6800, 7000, 8300, 9100, 9900, 10000]


def versions():
    code = CODE
    for old, new in EDITS:
        code = code.replace(old, new)
        yield code


def review(show):
    return each(
        enumerate(versions()),
        lambda step: talk(
            "coder tester", show(step[1]), f"{8 - step[0]} tests failed. Please fix the code."
        ),
    )


HEALTHY = {
    "one call on many names": each(CITIES, lambda city: use("weather", {"city": city}, "sunny")),
    "one call on many numbers": each(range(30), lambda i: use("delete", {"id": 100 + i}, "ok")),
    "one call on many uuids": each(range(12), lambda i: use("archive", {"doc": uid(i)}, "")),
    "one call on a grid": each(
        [(x, y) for x in range(4) for y in range(4)],
        lambda at: use("probe", {"x": at[0], "y": at[1]}, "empty"),
    ),
    "one call on many times": each(
        range(12), lambda i: use("book", {"start": f"2025-03-09T{8 + i:02}:00:00Z"}, "booked")
    ),
    "many items, each missing": each(
        PEOPLE, lambda name: use("find_user", {"name": name}, "Error: user not found")
    ),
    "many calls at once": [("agent", f"ping {city}", "tool_call") for city in CITIES]
    + [("ping", "ok", "tool_result")] * len(CITIES),
    "many items, with the same remark": each(
        CITIES,
        lambda city: (
            say("Now I will process the next city on the list and store its population.")
            + use("store", {"city": city}, "stored")
            + say("")
        ),
    ),
    "many items, in messages": each(
        CITIES,
        lambda city: talk(
            "manager worker",
            f"Please restart the edge server in {city} and confirm that it passes health checks.",
            "Done. The server restarted and all health checks pass.",
        ),
    ),
    "many items, listed first": talk("user", "Close the offices in " + ", ".join(CITIES))
    + each(CITIES, lambda city: say(f"I have closed the {city} office and notified its staff.")),
    "many uuids, in messages": each(
        range(12), lambda i: say(f"Deleted snapshot {uid(i)} from the staging bucket.")
    ),
    "a queue drained by one call": each(PEOPLE, lambda name: use("pop", {}, {"next": name})),
    "pages of results": each(
        range(12), lambda i: use("list", {"page": i}, {"items": [CITIES[i]], "more": True})
    ),
    "polling with a percentage": each(
        range(12),
        lambda i: use("status", {"job": 7}, {"state": "running", "done": 8 * i, "at": clock(i)}),
    ),
    "polling with stages": each(
        "queued queued fetching building building testing packing uploading done".split(),
        lambda stage: use("status", {"job": 7}, {"stage": stage}),
    ),
    "polling with a bar": each(range(12), lambda i: use("status", {}, f"[{'#' * i:12}]")),
    "polling with a countdown": each(
        range(10), lambda i: use("status", {}, f"Restoring, {300 - 30 * i}s remaining")
    ),
    "polling with pauses": each(
        [5, 20, 20, 35, 50, 50, 50, 70, 90, 100],
        lambda done: (
            say("Still running. I will wait and check the training job again.")
            + use("sleep", {"seconds": 60}, "")
            + use("status", {}, f"{done}% complete")
        ),
    ),
    "polling, in messages": each(
        TOTALS,
        lambda rows: talk(
            "manager worker",
            "What is the status of the customer import?",
            f"The import is running: {rows} of 10000 rows are loaded.",
        ),
    ),
    "a retry that works": use("fetch", {"url": "a.example"}, "Error 503") * 3
    + use("fetch", {"url": "a.example"}, "<h1>Hello</h1>"),
    "a template with new numbers": each(
        range(12),
        lambda i: say(
            f"Invoice {1040 + i} for ${(i * 731) % 900 + 25}.00 has been approved and will be "
            "paid in the next weekly run. No further action is needed from the supplier."
        ),
    ),
    "a template with new names": each(
        zip(PEOPLE, CITIES, strict=True),
        lambda row: say(
            f"Dear {row[0]}, thank you for joining our {row[1]} branch. Your welcome pack is on "
            "its way, and your manager will contact you shortly to arrange an induction. Best "
            "regards, the people team."
        ),
    ),
    "a template in JSON": each(
        PEOPLE, lambda name: say(f'{{"name": "{name}", "plan": "basic", "active": true}}')
    ),
    "a template in Japanese": each(
        "東京 大阪 札幌 福岡 仙台 広島 横浜 神戸 那覇 金沢".split(),
        lambda city: say(f"{city}支店の在庫確認が完了しました。問題は見つかりませんでした。"),
    ),
    "code revised in fences": review(lambda code: f"Here is the fix:\n```python\n{code}\n```"),
    "code revised, bare": review(str),
    "code revised, with the same verdict": each(
        versions(),
        lambda code: talk("coder tester", f"```\n{code}\n```", "Looks better. Keep going."),
    ),
    "code revised through tools": each(
        versions(),
        lambda code: (
            use("write", {"path": "total.py", "text": code}, "saved")
            + use("lint", {}, "clean")
            + use("build", {}, "ok")
            + use("test", {}, "FAILED test_total")
        ),
    ),
    "code revised through one quiet shell": each(
        versions(),
        lambda code: each(
            [
                f"echo '{code}' > total.py",
                "ruff check -q",
                "make -s",
                "pytest -q >log",
                "git add .",
            ],
            lambda command: use("bash", {"command": command}, ""),
        ),
    ),
    "a query that grows": each(
        range(1, len(CLAUSES) + 1), lambda count: say("".join(CLAUSES[:count]))
    ),
    "a summary": talk("ops dev", *POINTS) + talk("chair", "To sum up. " + " ".join(POINTS)),
    "a summary, agreed to": talk("ops dev", *POINTS)
    + talk("chair ops dev", "In summary: " + " ".join(POINTS[3:]), "Agreed.", "Agreed, thanks."),
    "told to continue": each(POINTS, lambda point: talk("user writer", "continue", point)),
    "told to continue, at length": each(
        POINTS,
        lambda point: talk(
            "user writer",
            "Please write the next paragraph of the incident report, in the same plain style, "
            "without repeating earlier material.",
            point,
        ),
    ),
    "a silent proxy": each(POINTS, lambda point: talk("writer proxy", point, "")),
    "a panel that approves each point": each(
        POINTS, lambda point: talk("author a b c", point, "Approved.", "Approved.", "Approved.")
    ),
    "a vote": talk("chair", POINTS[3]) + talk("a b c d e f g", *["I vote yes."] * 7),
    "polite work": talk("ops dev", *(f"Thanks, I appreciate it! {point}" for point in POINTS)),
    "a polite ending": talk(
        "ops dev", *POINTS, "Thank you!", "You're welcome. Anything else?", "No, thanks.", "Bye!"
    ),
    "a pipeline of handoffs": talk(
        "intake research draft legal design publish archive",
        "Brief received. Handing over to research.",
        "Sources gathered. Passing this to the writer.",
        "Text written. Forwarding to legal.",
        "Claims cleared. Handing over to design.",
        "Layout finished. Transferring to publishing.",
        "Posted online. Passing it to the archivist.",
        "Filed. Handing back to intake.",
    ),
    "a quiz": each(
        zip(CITIES, "Portugal Norway Kenya Ecuador Vietnam Australia".split(), strict=False),
        lambda row: talk("host guest host", f"Where is {row[0]}?", row[1], "Correct!"),
    ),
    "a haggle": each(
        range(6),
        lambda i: talk(
            "buyer seller",
            f"I can offer ${400 + 15 * i} for the bicycle, and that is a fair price.",
            f"That is too low for this bicycle. I could accept ${600 - 20 * i}.",
        ),
    ),
}
