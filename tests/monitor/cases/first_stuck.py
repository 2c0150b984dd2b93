"""Made-up sessions that must raise an alarm, as name: (kinds that fit, turns)."""

from .script import clock, each, say, talk, uid, use

OPENING = talk(
    "lead writer",
    "We need release notes for the storage driver, covering the cache rewrite and the new quota "
    "flag.",
    "Draft attached: writes now bypass the journal when the cache is warm, and admins can cap "
    "each tenant with --quota.",
)
PLANS = [
    "My plan is to back up the database, run the schema migration, and then verify the row counts.",
    "First we take a database backup. After that the migration runs, and finally we check that "
    "row counts match.",
    "So the approach: create a backup of the database, apply the schema migration, confirm the "
    "row counts.",
    "I suggest we start by backing up the database, then migrate the schema, then verify counts "
    "of rows.",
    "To recap, we should verify row counts once the schema migration has run, with a database "
    "backup taken beforehand.",
    "Agreed. Backup the database first, run the migration on the schema second, check row counts "
    "third.",
    "Let me restate the steps: database backup, schema migration, row count verification.",
    "Right, the schema migration comes after the database backup, and we verify the row counts "
    "at the end.",
    "The plan remains: take the backup, apply the migration to the database schema, confirm row "
    "counts.",
    "Before the migration we back up the database; after the schema changes we check the row "
    "counts.",
]
REMARKS = [
    "Let me try that again.",
    "That failed, so I will retry.",
    "Hmm, same problem. One more attempt.",
    "Perhaps it was a transient glitch.",
    "I apologize for the trouble. Running it once more.",
    "This should work now.",
]
WAITS = [
    "The job is still queued, so I will wait.",
    "No change yet. Checking again.",
    "Still nothing, let me poll once more.",
    "I'll give it a little longer.",
    "Not finished so far.",
    "Looking at the status again.",
]
SCRIPT = "```python\nimport pandas as pd\nprint(pd.read_csv('sales.csv').total.sum())\n```"

STUCK = {
    "one message for ever": (
        "verbatim",
        OPENING + talk("writer", *["I will now write the final section."] * 6),
    ),
    "two messages for ever": (
        "verbatim",
        OPENING + talk("lead writer", *["Is the draft ready?", "I am working on the draft."] * 4),
    ),
    "five messages for ever": ("verbatim reworded", talk("a b c d e", *PLANS[:5] * 3)),
    "verbatim in Chinese": (
        "verbatim",
        talk("甲 乙", *["请先确认需求，然后再开始开发。", "好的，我会先确认需求。"] * 4),
    ),
    "thanks, the same each time": (
        "courtesy",
        OPENING + talk("lead writer", *["Thank you!", "You're welcome!"] * 4),
    ),
    "thanks, varied": (
        "courtesy",
        OPENING
        + talk(
            "lead writer",
            "Great work, thank you so much!",
            "You're very welcome! Glad I could help.",
            "Thanks again, it was a pleasure working with you.",
            "Likewise! Let me know if you need anything else.",
            "Will do. Have a wonderful day!",
            "You too! Take care.",
            "Goodbye, and thanks for everything!",
            "Bye! Always happy to assist.",
        ),
    ),
    "thanks, at length": (
        "courtesy",
        OPENING
        + talk(
            "lead writer",
            "Thank you for the thorough release notes. I really appreciate your dedication.",
            "Thank you for your kind words! It has been a pleasure collaborating on this project.",
            "I appreciate that. Your contributions were invaluable, and I look forward to more.",
            "That means a lot, thank you. Please don't hesitate to reach out in the future.",
            "Absolutely, I will. Thanks once again for your excellent support and professionalism.",
            "You're most welcome! Wishing you all the best with the release.",
            "Thank you, and the same to you. It was a truly great collaboration.",
            "Indeed it was. Thanks again, and have a fantastic rest of your week!",
        ),
    ),
    "thanks in Spanish": (
        "courtesy",
        talk(
            "ana luis",
            "El informe de ventas ya está terminado y enviado al cliente.",
            "¡Muchas gracias por tu ayuda!",
            "De nada, ha sido un placer.",
            "Gracias de nuevo, excelente trabajo.",
            "Gracias a ti. ¡Que tengas un buen día!",
            "Igualmente, muchas gracias.",
            "Un placer, hasta luego.",
            "Adiós, y gracias por todo.",
        ),
    ),
    "blank replies": ("blank", OPENING + talk("lead writer", "", " ", "\n", "", "...", "")),
    "blank replies to nudges": (
        "blank",
        OPENING
        + each(
            [
                "Please add the upgrade steps.",
                "Are you there?",
                "I did not get a response. Could you add the steps?",
                "Hello? Your reply was empty.",
                "Please answer.",
            ],
            lambda nudge: talk("lead writer", nudge, ""),
        ),
    ),
    "handed back and forth": (
        "handoff",
        talk(
            "billing support",
            "The customer cannot download an invoice. This is a technical issue, so I am "
            "transferring it to support.",
            "Invoices belong to billing. Handing this back to the billing team.",
            "Billing cannot fix downloads. Passing it to support.",
            "This is not something support handles; routing the ticket to billing.",
            "I am forwarding this to support, as it is a technical matter.",
            "Reassigning to billing, since it concerns an invoice.",
            "Over to you, support. Please take this one.",
            "Sending it back to billing to handle.",
            "Escalating to support again.",
            "Transferring the customer to billing.",
        ),
    ),
    "handed back and forth by tools": (
        "handoff",
        each(
            [("sales", "refunds")[i % 2] for i in range(7)],
            lambda team: use(f"transfer_to_{team}", {}, f"Transferred to {team}."),
        ),
    ),
    "the same call, the same error": (
        "error",
        use("read_file", {"path": "conf/app.yml"}, "Error: no such file: conf/app.yml") * 5,
    ),
    "the same error, with remarks": (
        "error",
        each(
            REMARKS,
            lambda remark: (
                use("pip", {"install": "torchh"}, "ERROR: No matching distribution") + say(remark)
            ),
        ),
    ),
    "the same error, with request ids": (
        "error",
        each(
            range(6),
            lambda i: use(
                "charge",
                {"order": 4417},
                {"status": 403, "error": "forbidden", "request_id": uid(i), "took_ms": 31 + 7 * i},
            ),
        ),
    ),
    "the same error, in messages": (
        "error",
        each(
            range(1, 7),
            lambda i: talk(
                "coder shell",
                "Running the deploy script.",
                f"[{clock(i)}] Attempt {i} failed: connection refused by db.internal:5432",
            ),
        ),
    ),
    "the same code, the same error": (
        "error reworded",
        each(
            REMARKS,
            lambda remark: talk(
                "coder shell",
                f"{remark}\n{SCRIPT}",
                "exitcode: 1 (execution failed)\nFileNotFoundError: sales.csv",
            ),
        ),
    ),
    "polling, a new timestamp": (
        "polling",
        each(
            range(6),
            lambda i: use(
                "job_status", {"job": "j-77"}, {"state": "queued", "at": f"2025-03-09T{clock(i)}Z"}
            ),
        ),
    ),
    "polling, a new id": (
        "polling",
        each(range(6), lambda i: use("export", {"job": 12}, {"id": 90210 + i, "state": "pending"})),
    ),
    "polling, a new epoch and trace": (
        "polling",
        each(
            range(6),
            lambda i: use(
                "status", {}, f"progress=40% now={1741529220 + 31 * i} trace={uid(i)[:8]}"
            ),
        ),
    ),
    "polling, with remarks and sleeps": (
        "polling",
        each(
            range(6),
            lambda i: (
                use("build", {"id": 8}, f"Build 8 waiting for a runner ({30 * i}s elapsed)")
                + say(WAITS[i])
                + use("sleep", {"seconds": 30}, "")
            ),
        ),
    ),
    "polling, in messages": (
        "polling",
        each(
            range(6),
            lambda i: talk(
                "manager worker",
                "What is the status of the import?",
                f"Import pending as of 2025-03-09 {clock(i)} (request id req_{uid(i)[:6]}).",
            ),
        ),
    ),
    "progress that stalls": (
        "polling",
        each(
            [10, 25, 40, 40, 40, 40, 40, 40, 40],
            lambda done: use("upload", {}, {"percent": done}),
        ),
    ),
    "a plan reworded": ("reworded", talk("planner critic", *PLANS)),
    "a request reworded": (
        "reworded",
        talk(
            "manager analyst",
            "Please send the revenue figures for the northern region so that I can finish the "
            "forecast.",
            "I need the forecast template before I can prepare the regional revenue figures.",
            "I can't finish the forecast template until I have northern revenue figures from you.",
            "Once you share the forecast template, I will prepare revenue figures for the region.",
            "The forecast is waiting on those northern region revenue figures. Please send them.",
            "Happy to send the revenue figures, but I first need the template for the forecast.",
            "Could you send over revenue figures for the northern region? The forecast needs them.",
            "As soon as the forecast template arrives I will prepare the regional revenue figures.",
            "I still need northern region revenue figures to finish the forecast.",
            "And I still need the forecast template to prepare those revenue figures.",
        ),
    ),
    "a plan reworded in German": (
        "reworded",
        talk(
            "anna ben",
            "Wir sammeln zuerst die Daten, trainieren dann das Modell und prüfen die Ergebnisse.",
            "Also erst Daten sammeln, danach das Modell trainieren, zuletzt Ergebnisse prüfen.",
            "Ja, die Ergebnisse prüfen wir, nachdem wir Daten sammeln und das Modell trainieren.",
            "Mein Vorschlag: Daten sammeln, Modell trainieren, Ergebnisse auswerten.",
            "Ich würde die Daten sammeln, um das Modell zu trainieren und Ergebnisse zu prüfen.",
            "Der Plan bleibt, Daten zu sammeln, ein Modell zu trainieren und Ergebnisse zu prüfen.",
            "Bevor wir Ergebnisse auswerten, müssen wir Daten sammeln und das Modell trainieren.",
            "Richtig: das Modell trainieren wir mit den Daten, dann prüfen wir die Ergebnisse.",
            "Zuerst also die Daten sammeln, dann das Modell trainieren und die Ergebnisse prüfen.",
        ),
    ),
}
