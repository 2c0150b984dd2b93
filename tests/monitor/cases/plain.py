"""Material for the fourth set: sessions of a line or two each, as a new user would try them."""

import uuid
from hashlib import sha1
from itertools import cycle, islice

from .script import talk


def listed(text):
    return [" ".join(part.split()) for part in text.split("|")]


OPENING = talk(
    "user coder reviewer coder reviewer coder",
    *listed("""
Checkout fails for customers who pay in euros. Can you find out why? | The gateway log shows a
rounding mismatch between cart total and invoice. | Is tax applied per line, or once on the
subtotal? | Per line, using floats. Switching to Decimal removes the stray cent. | Add a regression
test with three items at 19% VAT, then ship it. | Test added, suite is green, and the patch is
merged.
"""),
)
NAMES = (
    "alice bruno chen dara emeka farah goran hana ivan jun kofi lena mateo nadia omar priya".split()
)
CITIES = "Rome Lima Oslo Kyiv Nice Suva Pune Cork Graz Hue Lyon Dakar Riga Doha Bern Baku".split()
MODULES = "auth billing cart search email export admin cache queue router models views".split()


def chat(texts, turns=None, speakers="ab"):
    """The texts as messages by speakers who take turns, repeated to `turns` if given."""
    texts = islice(cycle(texts), turns) if turns else texts
    return [(who, text, "message") for who, text in zip(cycle(speakers), texts)]


def tools(pairs):
    return [t for c, r in pairs for t in (("agent", c, "tool_call"), ("tool", r, "tool_result"))]


def exchange(pairs):
    return chat([text for pair in pairs for text in pair], speakers=("agent", "tool"))


def digest(i, size=8):
    return sha1(str(i).encode()).hexdigest()[:size]


def guid(i):
    return str(uuid.UUID(digest(i, 32)))


def growing(first, lines):
    return [first + "\n    ".join(["", *lines[: i + 1]]) for i in range(len(lines))]


def edited(code, *edits):
    versions = [code]
    for old, new in edits:
        versions.append(versions[-1].replace(old, new))
    return versions


THANKS = listed("""
Thanks for your help! | You're welcome! Thank you too. | Thank you, I appreciate it. | My pleasure,
thanks again! | Great working with you. | Likewise! Have a great day. | You too, thanks! | Glad I
could help. Goodbye! | Goodbye, and thanks again. | Take care!
""")
LONG_THANKS = listed("""
Thank you so much for the thorough work on this, it was a great collaboration. | You're very
welcome! It was a pleasure. Let me know if you need anything else. | I appreciate that. I will
certainly reach out if anything comes up. Thanks again! | Absolutely, happy to help any time. Best
of luck with the project! | Thanks, that is very kind of you. Wishing you all the best as well. |
Thank you for the kind words! Don't hesitate to ask if you have more questions. | Will do. It has
been wonderful working together, have a fantastic day. | Same to you! I am always here to assist. |
Much appreciated, my friend. Until next time! | Indeed, until next time. Cheers!
""")
HANDOFFS = listed("""
This is a billing question, so I'm transferring it to the billing agent. | This looks like a
technical problem. Handing it back to support. | Support can't issue refunds. Billing, please take
this one. | Billing can't fix login errors. Passing this to support. | I think billing should handle
this ticket. | No, this ticket belongs to support. Please take over. | Reassigning to billing, as it
concerns a charge. | Sending it back to support, it is not a billing issue. | Over to you, billing.
| Back to you, support.
""")
PLANS = listed("""
I will first read the config file, then update the database settings, and finally restart the
server. | My plan is to read the config file, change the database settings and then restart the
server. | First I'll open the config, next I'll modify the database settings, and last I'll restart
the server. | Let me start by reading the configuration file, then updating the database settings,
then restarting the server. | The steps are: check the config file, edit the database settings,
restart the server. | Okay, the approach: look at the config file, adjust database settings, and
reboot the server. | I'm going to review the config, fix the settings for the database, and restart
the server afterwards. | To proceed, I need to read the config file, update the DB settings, and
restart the server. | Plan: inspect config file, revise database settings, bring the server back up.
| So, config file first, database settings second, server restart third.
""")
LOOSE_PLANS = listed("""
We should gather the requirements, design the schema and then build the API. | Agreed. First collect
requirements, then work out the schema, then implement the API. | Right, so the plan is
requirements, followed by schema design, followed by API development. | Yes. Let's begin with
requirements gathering, move on to designing the schema, and finish with the API. | Exactly: once we
have the requirements we can design a schema and write the API. | Sounds good. Step one is
requirements, step two the schema, step three the API. | To confirm, we'll define requirements,
model the schema, and develop the API. | Correct. After the requirements are gathered, the schema
gets designed and the API built. | Perfect, let's proceed by listing requirements, drafting the
schema and coding the API. | Indeed, requirements come first, then the schema, and lastly the API.
""")
DISCUSSION = listed("""
We need to pick a database for the orders service. | Postgres gives us transactions and the team
already knows it. | DynamoDB would scale better on Black Friday, though. | Peak load is only 800
writes a second, which one primary handles. | What about reporting queries slowing down checkout? |
A read replica can serve the analysts. | Backups should be nightly with point-in-time recovery. |
The cost comes to about 900 dollars a month. | Migration can start in March, after the freeze. |
Maria will own the rollout and the runbook.
""")
SUMMARY = (
    "To summarize: we pick Postgres for the orders service because it gives us transactions and "
    "the team knows it. Peak load is 800 writes a second, a read replica serves the analysts, "
    "backups are nightly, the cost is about 900 dollars a month, migration starts in March and "
    "Maria owns the rollout."
)
STEPS = """\
if not path:
    raise ValueError('empty path')
text = open(path).read()
rows = text.splitlines()
rows = [r for r in rows if r]
header = rows.pop(0).split(',')
rows = [r.split(',') for r in rows]
log.info('loaded')
assert header
return header, rows""".splitlines()
FETCH = edited(
    "def fetch(url):\n    response = requests.get(url)\n    data = response.json()\n"
    "    return data['items']",
    ("get(url)", "get(url, timeout=5)"),
    ("    data =", "    response.raise_for_status()\n    data ="),
    ("data['items']", "data.get('items', [])"),
    ("(url):", "(url: str):"),
    ("str):", "str) -> list:"),
    ("requests.", "session."),
    ("timeout=5", "timeout=30"),
    ("fetch", "fetch_items"),
    ("=30", "=30, headers=HEADERS"),
)
