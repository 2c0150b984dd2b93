"""Slow, obvious versions of the rules that read a turn's characters."""

import re

JOINT = r"[-_.]|(?<=[0-9])[:+](?=[0-9])|(?<=:[0-9]{2}),(?=[0-9])"
TOKEN = re.compile(f"[A-Za-z0-9]+(?:(?:{JOINT})[A-Za-z0-9]+)*")
COUNTERS = "attempt attempts retry retries try tries poll polls nonce timestamp".split()
COUNTERS += ["intento", "versuch", "tentative"]
TURNS = {"turn", "round", "message", "iteration", "handoff", "hop", "step", "plan", "version"}
TRACES = {"request", "req", "trace", "span", "correlation", "poll", "call"}
TIMERS = {"elapsed", "ago", "took", "uptime", "waited"}
UNITS = set("ms s sec secs second seconds m min mins minute minutes am pm".split())
MONTHS = set("jan feb mar apr may jun jul aug sep oct nov dec".split())
NOISE = TRACES | set("id uuid rid pid txn ref etag seq incident check tick heartbeat".split())
NOISE |= {"ts", "time", "duration", "latency", "age", "ms"}
ASSIGNED_NOISE = {"t", "at", "now", "date", "clock", "updated", "token", "session"}


def last_name(text):
    """What stands before the last word, and that word."""
    start = re.search(r"[A-Z]*[a-z]*\Z", text).start()
    return text[:start], text[start:].lower()


def is_opaque(token):
    hexadecimal = re.fullmatch("[-0-9a-f]{8,}", token) and re.search("[a-f]", token)
    return hexadecimal or (
        len(token) >= 6 and re.search("[0-9][a-z]+[0-9]|[a-z][0-9]+[a-z]", token)
    )


def is_stamp(before, token, after, reach):
    if not re.search("[0-9]", token) and not re.search(r'(?i)id"?[:=][ "]*\Z', before):
        return False
    if after.startswith("%"):
        return False
    rest, key = last_name(re.sub(r"""[ "'\\:=#(]{1,6}\Z""", "", before))
    assigned = re.search("[:=]", before[len(rest) :])
    prefix = re.match("([a-z]*)[-_]|", token)[1]
    if reach == "call":
        counts = assigned and key in COUNTERS
        return counts or key in ("sleep", "seconds") or prefix in ("call", "toolu")
    bracketed = not key and before.endswith(("(", "["))
    rest, qualifier = last_name(re.sub(r"[-_ ]\Z", "", rest))
    if key in ("count", "number"):
        key, (_, qualifier) = qualifier, last_name(re.sub(r"[-_ ]\Z", "", rest))
    if key in [*COUNTERS, "trace"] or (key == "id" and qualifier in TRACES):
        return True

    amount = re.match("[0-9.]+ ?([a-z]*)", token + after)
    duration = amount and amount[1] in UNITS
    beyond = (token + after)[max(len(token), amount.end() if duration else 0) :]
    following = re.match(" ?([a-z]*)", beyond)[1]
    if {"eta", "remaining", "left", "estimated"} & {key, qualifier, following}:
        return False
    if duration and (following in ("to", "of") or (qualifier, key) == ("ready", "in")):
        return False
    if duration and after.startswith("/"):
        return False
    digits = len(re.findall("[0-9]", token))
    date = token.startswith("20") and (digits == 14 or (digits == 8 and token[4] == "-"))
    if (
        key in TIMERS
        or (duration and following in TIMERS)
        or (qualifier in TIMERS and key in {*UNITS, "time"})
        or token.count(":") >= 2
        or (date and re.match("(?s) ..:", after))
    ):
        return True
    epoch = re.match("1[6-9][0-9]{8}([0-9]{3})?(?![0-9])", token)
    if epoch and not {"bytes", "size"} & {key, qualifier, following}:
        return True
    if reach == "status":
        named = NOISE & {key, prefix} or MONTHS & {key, following} or following == "attempt"
        shaped = ":" in token or duration or date or is_opaque(token)
        return named or shaped or (assigned and key in ASSIGNED_NOISE)
    if reach == "chat" and (key in TURNS or bracketed) and after.startswith((":", ")", "]")):
        return True
    return ":" in token and (key == "of" or qualifier == "checked" or before.endswith("["))


def without_stamps(text, reach):
    pieces, kept = [], 0
    for token in TOKEN.finditer(text):
        start, end = token.span()
        before, after = text[max(0, start - 60) : start], text[end : end + 60]
        if is_stamp(before, token[0].lower(), after.lower(), reach):
            pieces.append(text[kept:start])
            kept = end
    return [*pieces, text[kept:]]


def fenced_code(text):
    return re.findall("```(.*?)```", text, re.DOTALL)


def is_code(text):
    marks = re.findall(r"(?=[{\[;].|=[^=]|[^ ]\(|\n )", text, re.DOTALL)
    return bool(fenced_code(text)) or 33 * len(marks) > len(text)


def reports_failure(text):
    signs = (
        "error|exception|traceback|fail|fatal|denied|refused|invalid|timeout|timed out|not found|"
        "no such|forbidden|unauthori|unavailable|too many|rate limit"
    )
    denial = r'[a-z]*+[" ]*[:=][":= ]*+(null|none|false|0|\[\]|,|\})'
    return bool(re.search(f"(?={signs})(?!{denial})", text[:400].lower()))


def is_handoff_call(text):
    return bool(re.match("(?i)transfer_to_|transfer_back|handoff|hand_off|delegate", text))


def edits(before, after):
    """The greedy edits from one list of words to another, as (gone, come) pairs."""
    sizes = [(a, b) for a in range(7) for b in range(7) if a or b]
    sizes.sort(key=lambda size: (max(size), -min(size), -size[0]))
    before, after, found = [*before, None], [*after, None], []
    while before:
        if before[0] == after[0]:
            before, after = before[1:], after[1:]
            continue
        fits = [(a, b) for a, b in sizes if before[a:] and before[a : a + 1] == after[b : b + 1]]
        if not fits:
            ending = max(n for n in range(1, len(before) + 1) if before[-n:] == after[-n:])
            fits = [(len(before) - ending, len(after) - ending)]
        a, b = fits[0]
        found.append((before[:a], after[:b]))
        before, after = before[a:], after[b:]
    return found
