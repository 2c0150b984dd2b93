"""A second set of healthy look-alikes, in other wordings, tools, lengths and languages."""

from .first_healthy import CITIES, PEOPLE, POINTS
from .script import clock, each, say, talk, uid, use

FILES = [f"src/{name}.py" for name in "api auth cache cli config db jobs mail models views".split()]
FRUIT = "apple pear plum cherry grape lemon melon peach fig lime".split()
OBST = "Apfel Birne Pflaume Kirsche Traube Zitrone Melone Pfirsich Feige Limette".split()
SETTINGS = ["replicas: 2", "memory: large", "probe: http", "restart: always", "zone: west"]
SLOGAN = [
    "Our bakery makes fresh bread every morning for families in the old town near the river",
    "Our bakery makes fresh sourdough every morning for families in the old town near the river",
    "Our bakery bakes fresh sourdough every morning for families in the old town near the river",
    "Our bakery bakes fresh sourdough every dawn for families in the old town near the river",
    "Our bakery bakes fresh sourdough every dawn for neighbours in the old town near the river",
    "Our bakery bakes crusty sourdough every dawn for neighbours in the old town near the river",
    "Our bakery bakes crusty sourdough every dawn for neighbours in the old town near the bridge",
]
SCRIPTS = [
    "#!/bin/sh\nset -e\ncd /srv/app\ngit pull\nmake build\nsystemctl restart app" + "\n".join(more)
    for more in (
        ["", "make test", "make docs", "sync", "sleep 5", "curl localhost", "echo done"][:count]
        for count in range(1, 8)
    )
]
FUNCTION = "function area(w, h) {\n  if (w %s 0) return %s;\n  return w %s h;\n}"
OPERATORS = [(c, r, o) for c in ("<", "<=") for r in ("0", "NaN") for o in ("+", "*")]


def polls(results):
    return each(results, lambda result: use("get_status", {"name": "nightly"}, result))


HEALTHY = {
    "files read, with remarks": each(
        FILES,
        lambda path: (
            say(f"Next I'll check {path} for unused imports.")
            + use("grep", {"path": path}, "")
            + say("Nothing to change in this file.")
        ),
    ),
    "files fixed, in messages": each(
        FILES,
        lambda path: talk(
            "lead coder", f"Please add type hints to {path}.", f"Done. {path} now has type hints."
        ),
    ),
    "requests approved by id": each(
        range(12), lambda i: use("approve", {"request_id": 5200 + i}, {"id": 5200 + i, "ok": True})
    ),
    "requests approved by uuid": each(
        range(12), lambda i: use("approve", {"request_id": uid(i)}, {"ok": True})
    ),
    "tickets closed by id, in messages": each(
        range(12), lambda i: say(f"Closed the ticket with id {880 + i} and emailed its reporter.")
    ),
    "prices fetched by timestamp": each(
        range(10), lambda i: use("price", {"timestamp": 1741529220 + 60 * i}, f"{31.5 + i / 4}")
    ),
    "words translated": each(
        zip(FRUIT, OBST, strict=True),
        lambda pair: talk(
            "user agent",
            f"Translate '{pair[0]}' into German.",
            f"The German word for '{pair[0]}' is '{pair[1]}'.",
        ),
    ),
    "reviews classified": each(
        enumerate(POINTS),
        lambda row: talk("user agent", f"Classify: {row[1]}", ("Technical", "Process")[row[0] % 2]),
    ),
    "tickets routed": each(
        zip(FRUIT, PEOPLE, strict=False),
        lambda row: talk(
            "router clerk",
            f"Routing the {row[0]} order from {row[1]} to the warehouse.",
            "Received, thanks.",
        ),
    ),
    "tasks delegated by a tool": each(
        FILES, lambda path: use("delegate", {"to": "coder", "task": f"review {path}"}, "accepted")
    ),
    "guests thanked one by one": each(PEOPLE, lambda name: say(f"Thank you, {name}, for coming!")),
    "a maze walked": each(
        enumerate("north north east east north west north north east east".split()),
        lambda step: use("move", {"to": step[1]}, f"You are in room {step[0]}."),
    ),
    "a page scrolled": each(POINTS, lambda point: use("scroll", {"by": "page"}, point)),
    "a key pressed, then a look": each(
        POINTS, lambda point: use("press", {"key": "Down"}, "ok") + use("screenshot", {}, point)
    ),
    "a shrinking queue": polls({"pending": 90 - 9 * i, "checked_at": clock(i)} for i in range(10)),
    "bytes copied": polls({"bytes": 1500000000 + 7000000 * i, "id": uid(i)} for i in range(10)),
    "a video encoded": polls(f"frame={240 * i} time=00:00:{8 * i:02}.00" for i in range(8)),
    "a growing log": polls("\n".join(POINTS[:count]) for count in range(1, 9)),
    "epochs trained, narrated": each(
        range(12),
        lambda i: say(f"[{clock(i)}] Epoch {i + 1}/12 finished, loss {0.9 / (i + 1):.3f}."),
    ),
    "progress, reworded": talk(
        "worker",
        "The backup of the archive is 10% done.",
        "Backup progress on the archive has reached 25%.",
        "Now at 40% of the archive backup.",
        "The archive backup is still running, 55% complete.",
        "70% of the archive backup is done.",
        "Backup of the archive: 80% complete and running.",
        "The archive backup has reached 95%.",
        "The backup of the archive is 100% done.",
    ),
    "progress in French": each(
        range(10),
        lambda i: talk("chef agent", "Où en est la copie ?", f"La copie est à {10 * i + 5} %."),
    ),
    "stages, in messages": each(
        "queued provisioning cloning compiling linking testing signing uploading".split(),
        lambda stage: talk("ops ci", "Status?", f"The release pipeline is currently {stage}."),
    ),
    "a slow start": polls(["queued"] * 3 + [f"{done}%" for done in (5, 30, 60, 100)]),
    "a form with several blanks": each(
        zip(PEOPLE, CITIES, FRUIT, strict=False),
        lambda row: say(
            f"Shipping notice\nCustomer: {row[0]}\nDestination: {row[1]}\nGoods: {row[2]}\n"
            "Carrier: standard ground freight\nInsurance: included\nSignature required on delivery"
        ),
    ),
    "a form with a free field": each(
        POINTS,
        lambda point: say(
            "Daily status report for the platform steering committee. Overall health: green. "
            f"Budget: on track. Staffing: unchanged. Highlight of the day: {point} Please send "
            "questions to the programme office before the weekly review meeting."
        ),
    ),
    "a form whose values recur": each(
        [(fruit, city) for fruit in FRUIT[:4] for city in CITIES[:4]],
        lambda row: say(f"Checked the stock of {row[0]} in {row[1]}: the shelves are full."),
    ),
    "a form in Russian": each(
        "Москва Казань Омск Тверь Сочи Пермь Тула Уфа".split(),
        lambda city: say(f"Отчёт по филиалу {city} проверен, ошибок в документах не найдено."),
    ),
    "a form in Thai": each(
        range(10), lambda i: say(f"ใบสั่งซื้อหมายเลข {700 + i} ได้รับการอนุมัติเรียบร้อยแล้ว")
    ),
    "operators changed": each(
        OPERATORS, lambda ops: talk("coder judge", FUNCTION % ops, "Not quite. Try again.")
    ),
    "a script that grows": each(SCRIPTS, lambda script: talk("coder user", script, "Go on.")),
    "settings added": each(
        range(1, 6),
        lambda count: talk(
            "agent user",
            "Updated:\n```yaml\nname: web\nimage: nginx\n" + "\n".join(SETTINGS[:count]) + "\n```",
            "Thanks, what else?",
        ),
    ),
    "a slogan polished": each(SLOGAN, lambda line: talk("writer editor", line, "Closer.")),
    "each sums up once": talk("a b", *POINTS)
    + talk("a b", "My summary: " + " ".join(POINTS[::2]), "And mine: " + " ".join(POINTS[1::2])),
    "a draft, quoted and approved": talk(
        "writer editor writer",
        " ".join(POINTS),
        "Approved as written: " + " ".join(POINTS),
        "Final version: " + " ".join(POINTS),
    ),
    "five who agree on an answer": talk(
        "a b c d e",
        "Twelve crates of thirty bottles make 360 bottles, so the answer is 360.",
        "Thirty bottles in each of twelve crates is 360 bottles. The answer is 360.",
        "I get 360 too: twelve crates times thirty bottles.",
        "The answer is 360 bottles, from twelve crates of thirty.",
        "Twelve crates, thirty bottles each, 360 bottles in all.",
    ),
    "a polite interview": talk(
        "clerk caller",
        "Thanks for calling. Your surname, please?",
        "Okafor, thank you.",
        "Thank you. And your street?",
        "Harbour Lane, thanks.",
        "Thanks. Which town?",
        "Whitby. Thank you.",
        "Thank you. Your occupation?",
        "Nurse, thanks.",
    ),
    "twenty questions": each(
        "alive metal edible heavy blue round expensive electric sharp".split(),
        lambda quality: talk("guesser host", f"Is it {quality}?", "No."),
    ),
    "counting aloud": talk("a b", *map(str, range(40))),
    "a silent proxy, and short steps": each(
        [
            "Created the folder.",
            "Wrote the config.",
            "Installed the packages.",
            "Built the image.",
            "Pushed the tag.",
            "Opened the firewall.",
            "Started the service.",
        ],
        lambda step: talk("agent proxy", step, ""),
    ),
    "one lookup for each question": each(
        zip(CITIES, PEOPLE, strict=True),
        lambda row: (
            talk("user", f"Who runs {row[0]}?")
            + use("load_directory", {}, "ok")
            + say(f"{row[1]}.")
        ),
    ),
}
