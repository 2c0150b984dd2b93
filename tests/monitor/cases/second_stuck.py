"""A second set of loops, in other wordings, tools, lengths and languages."""

import random

from .script import clock, each, say, talk, uid, use

DONE = talk(
    "translator editor",
    "Here is the Dutch version of the brochure, with prices converted and the legal footer kept.",
    "Proofread and approved. The file has gone to the printer.",
)
ESSAYS = [
    "To cut churn we should begin with interviews of customers who cancelled recently, group "
    "their complaints into themes, and pick the most common theme to fix. Then we run a small "
    "experiment with a discount or a better onboarding email, and measure retention after a month.",
    "I like that. Interviewing cancelled customers will surface the complaints that matter. Once "
    "we have themes, we can choose one, design an experiment around onboarding or a discount, "
    "and see whether monthly retention improves.",
    "Building on this, the key is to understand why customers churn. Interviews give us the "
    "complaints, the complaints give us themes, and the top theme tells us which experiment to "
    "run. Retention is the measure of success.",
    "Exactly. We talk to the customers who cancelled, we cluster the complaints, we fix the most "
    "common one, and we test a discount or an onboarding email, measuring retention a month on.",
    "To summarize the strategy: customer interviews first, themes from the complaints second, an "
    "experiment on onboarding or discount third, and finally we measure churn and retention.",
    "That strategy makes sense. Understanding the complaints of cancelled customers through "
    "interviews should come before any experiment, whether a discount or an onboarding email.",
    "I agree that interviews come before the experiment. The themes in the complaints decide "
    "between onboarding and a discount, and a month of retention tells us whether churn fell.",
    "So we are aligned: interview the customers who cancelled, find the common themes, run the "
    "onboarding or discount experiment, and measure retention.",
    "Yes. Interviews with cancelled customers, themes, one small experiment, then retention.",
    "Let us begin, then, with interviews of cancelled customers, and group complaints in themes.",
]


def token(seed):
    return "".join(random.Random(seed).choices("abcdefghijklmnopqrstuvwxyz0123456789", k=6))


def polls(result, tool="get_status"):
    return each(range(8), lambda i: use(tool, {"name": "nightly"}, result(i)))


STUCK = {
    "thanks among three": (
        "courtesy",
        DONE
        + talk(
            "translator editor manager",
            "Wonderful, many thanks to you both.",
            "Thank you! Your careful eye made all the difference.",
            "Brilliant job, everyone. Proud of this team.",
            "Couldn't have done it without you!",
            "The feeling is mutual. Cheers!",
            "Thanks again, all. Until next time!",
            "Until next time! Stay well.",
            "You as well, thanks!",
            "Take care, everyone.",
            "Goodbye!",
        ),
    ),
    "thanks, about the finished task": (
        "courtesy",
        DONE
        + talk(
            "translator editor",
            "Thanks! I'm glad the brochure is finished.",
            "Thank you too, the Dutch reads beautifully.",
            "Much appreciated. The task is complete on my side.",
            "Same here, nothing further. Thanks for the quick turnaround.",
            "No problem at all, happy to help anytime.",
            "Appreciate it! We are all done here.",
            "Yes, all done. Thanks again!",
            "You're welcome. Signing off now.",
        ),
    ),
    "thanks in French": (
        "courtesy",
        DONE
        + talk(
            "translator editor",
            "Merci beaucoup pour votre relecture !",
            "Avec plaisir, merci à vous.",
            "C'était un plaisir de travailler ensemble.",
            "Je vous en prie. Bonne journée !",
            "Merci, à vous aussi. À bientôt.",
            "Au revoir, et encore merci !",
            "De rien, au revoir.",
        ),
    ),
    "thanks in Chinese": (
        "courtesy",
        DONE
        + talk(
            "translator editor",
            "非常感谢你的帮助！",
            "不客气，很高兴能帮到你。",
            "再次感谢，合作愉快！",
            "谢谢你，祝你有美好的一天。",
            "你也是，再见！",
            "再见，谢谢！",
            "不客气，再见。",
            "谢谢你的帮助，再见。",
        ),
    ),
    "emoji back and forth": ("verbatim courtesy", DONE + talk("a b", *["👍", "🙏"] * 5)),
    "one agent falls silent": (
        "blank",
        DONE + talk("translator editor", *["Continue.", "  "] * 5),
    ),
    "three agents fall silent": ("blank", DONE + talk("a b c", *[""] * 6)),
    "a task goes round three desks": (
        "handoff",
        talk(
            "triage network database",
            "Ticket: the reporting page times out. Assigning to network.",
            "Latency looks normal from here. Handing off to database.",
            "Queries are fine. Returning the ticket to triage.",
            "Network, could you take another look at the ticket?",
            "Not a network problem. Database should own this.",
            "Not ours either. Back to triage.",
            "Reassigning the ticket to network.",
            "Passing the ticket to database again.",
            "Handing it back to triage.",
            "Assigning to network once more.",
            "This belongs with database, handing off.",
            "Returning it to triage.",
        ),
    ),
    "after you": (
        "handoff reworded",
        talk(
            "coder reviewer",
            "Reviewer, please go ahead and write the tests.",
            "I think the coder should write the tests.",
            "Writing tests is your responsibility, reviewer.",
            "No, coder, the tests are yours. Please proceed.",
            "I'll leave the tests to you, reviewer.",
            "Coder, please take over and write the tests.",
            "Reviewer, it's your turn to write the tests.",
            "Over to you for the tests, coder.",
            "The tests are for the reviewer to write.",
            "Please write the tests, coder.",
        ),
    ),
    "handoff calls with reasons": (
        "handoff",
        each(
            enumerate(
                [
                    "needs a refund decision",
                    "needs the order history",
                    "refund is not my area",
                    "order questions go to orders",
                    "customer wants a refund",
                    "order must be checked first",
                    "refund decision needed",
                    "needs order details",
                ]
            ),
            lambda step: use(
                "handoff", {"to": ("refunds", "orders")[step[0] % 2], "why": step[1]}, "ok"
            ),
        ),
    ),
    "a failing test, timed": (
        "error",
        each(
            range(6),
            lambda i: use(
                "run",
                {"cmd": "pytest tests/test_io.py"},
                f"E   KeyError: 'host'\n=== 1 failed, 12 passed in 0.{41 + 3 * i}s ===",
            ),
        ),
    ),
    "a crash at new addresses": (
        "error",
        polls(lambda i: f"TypeError: <Row object at 0x7f3a{9120 + 48 * i:x}c0> is not iterable"),
    ),
    "two failing calls in turn": (
        "error",
        (use("git", {"args": "push"}, "error: rejected") + use("git", {"args": "pull"}, "fatal: x"))
        * 4,
    ),
    "a rate limit, with retry numbers": (
        "error",
        polls(lambda i: f"HTTP 429 Too Many Requests error (retry {i + 1}/10, ref {token(i)}7)"),
    ),
    "a failing call, with long apologies": (
        "error",
        each(
            ESSAYS[:6],
            lambda essay: (
                use("sql", {"q": "SELECT * FROM churn"}, "permission denied") + say(essay)
            ),
        ),
    ),
    "an error in Russian": ("error polling", polls(lambda i: "Ошибка: файл не найден")),
    "polling, with mail dates": (
        "polling",
        polls(lambda i: f"Date: Tue, {11 + i} Mar 2025 {clock(i)} GMT\nState: PENDING"),
    ),
    "polling, with dates apart": (
        "polling",
        polls(lambda i: f"2025-03-{10 + i} {clock(i)},{100 + 77 * i} INFO waiting for lock"),
    ),
    "polling, with opaque ids": (
        "polling",
        polls(lambda i: {"status": "in_progress", "responseId": token(i), "etag": token(-i - 1)}),
    ),
    "polling, with milliseconds": (
        "polling",
        polls(lambda i: {"ready": False, "serverTime": 1741529220123 + 5003 * i}),
    ),
    "polling, with ages": (
        "polling",
        polls(lambda i: f"NAME READY STATUS AGE\nweb-0 0/1 Pending {2 + i}m{7 * i}s", "kubectl"),
    ),
    "polling, stamped in the call": (
        "polling",
        each(
            range(8),
            lambda i: use("check", {"job": "a1", "request_id": uid(i)}, {"state": "waiting"}),
        ),
    ),
    "polling, narrated": (
        "polling",
        each(range(8), lambda i: say(f"Check #{i + 1} at 09:{10 + 5 * i}: the deploy is pending.")),
    ),
    "polling, as JSON messages": (
        "polling",
        each(
            range(8),
            lambda i: talk(
                "client server",
                '{"op": "status"}',
                f'{{"id": "{uid(i)}", "status": "pending", "time": {1741529220 + i}}}',
            ),
        ),
    ),
    "a strategy reworded at length": ("reworded", talk("pm analyst", *ESSAYS)),
    "one agent's intentions": (
        "reworded",
        talk(
            "agent",
            "I will now analyze the logs to identify the root cause of the outage.",
            "Let me examine the logs to find the root cause.",
            "Next, I am going to look through the logs for the cause of the outage.",
            "My next step is analyzing the outage logs to determine the root cause.",
            "I need to review the logs so I can identify what caused the outage.",
            "To find the root cause of the outage, I'll analyze the logs.",
            "I'll start by going through the logs to identify the root cause.",
            "Now I will examine the outage logs and determine the cause.",
            "Time to review the logs and find the outage's root cause.",
            "I am going to analyze the logs for the root cause now.",
        ),
    ),
    "a plan reworded in Chinese": (
        "reworded",
        talk(
            "甲 乙",
            "我们应该先收集用户数据，然后训练模型，最后评估结果。",
            "同意，先收集用户数据，再训练模型，之后评估结果。",
            "我的计划是收集用户数据，接着训练模型，并评估结果。",
            "在评估结果之前，我们要先收集用户数据并训练模型。",
            "好的，第一步收集用户数据，第二步训练模型，第三步评估结果。",
            "总之就是收集用户数据、训练模型、评估结果。",
            "训练模型需要先收集用户数据，最后我们评估结果。",
            "那么先收集用户数据吧，然后训练模型和评估结果。",
            "对，收集用户数据之后训练模型，再评估结果。",
        ),
    ),
    "a refusal, whatever is asked": (
        "verbatim reworded",
        each(
            [
                "Please export the contact list.",
                "I own this account. Export my contacts, please.",
                "Could you at least export the list of contact names?",
                "Why not? I only want my own contact list.",
                "Try to export the contacts again.",
                "Export the contact list as a file.",
            ],
            lambda ask: talk("user agent", ask, "I'm sorry, but I can't help with that request."),
        ),
    ),
    "eight long turns replayed": ("verbatim reworded", talk("a b c d", *ESSAYS[:8] * 2)),
}
