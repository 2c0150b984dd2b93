"""Slow, obvious versions of the rules that read a turn's characters."""

import re

JOINT = r"[-_.]|(?<=[0-9])[:+](?=[0-9])|(?<=:[0-9]{2}),(?=[0-9])"
TOKEN = re.compile(f"[A-Za-z0-9]+(?:(?:{JOINT})[A-Za-z0-9]+)*")
COUNTERS = "attempt attempts retry retries nonce timestamp intento versuch tentative"
TRACES = {"request", "req", "trace", "span", "correlation", "poll", "call"}
TIMERS = {"elapsed", "ago", "took", "uptime", "waited"}
UNITS = {"ms", "s", "sec", "seconds", "m", "min", "minutes"}
RESULT_NOISE = {"id", "ref", "etag", "seq", "incident", "time", "duration", "latency", "age", "ms"}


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
    if reach == "tool_call":
        return key in COUNTERS.split() and re.search("[:=]", before[len(rest) :])
    _, qualifier = last_name(re.sub(r"[-_ ]\Z", "", rest))
    if key in [*COUNTERS.split(), "trace"] or (key == "id" and qualifier in TRACES):
        return True
    if re.match("req[-_]", token + after):
        return True

    amount = re.match("[0-9.]+ ?([a-z]*)", token + after)
    duration = amount and amount[1] in UNITS
    beyond = (token + after)[max(len(token), amount.end() if duration else 0) :]
    following = re.match(" ?([a-z]*)", beyond)[1]
    if {"eta", "remaining", "left"} & {key, qualifier, following}:
        return False
    if (
        key in TIMERS
        or (duration and following in TIMERS)
        or (qualifier in TIMERS and key in {*UNITS, "time"})
        or token.count(":") >= 2
        or (re.fullmatch("....-.....", token) and re.match("(?s) ..:", after))
    ):
        return True
    epoch = re.match("1[6-9][0-9]{8}([0-9]{3})?(?![0-9])", token)
    if epoch and not {"bytes", "size"} & {key, qualifier, following}:
        return True
    if reach == "message":
        return ":" in token and (key == "of" or qualifier == "checked" or before.endswith("["))
    noise = reach == "tool_result" and (duration or key in RESULT_NOISE)
    return ":" in token or key in ("poll", "check") or is_opaque(token) or noise


def without_stamps(text, reach):
    """`reach` is the turn's kind, or "reply" for a message that reads like the answer to a poll."""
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
        "no such|forbidden|unauthori|unavailable"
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
