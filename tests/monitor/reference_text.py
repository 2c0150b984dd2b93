"""Slow, obvious versions of the rules that read a turn's characters."""

import re

TOKEN = re.compile(r"[A-Za-z0-9]+(?:(?:[-_.]|(?<=[0-9])[:+](?=[0-9]))[A-Za-z0-9]+)*")
COUNTERS = "attempt attempts retry retries poll nonce timestamp intento versuch tentative".split()
TRACES = "request req trace span correlation poll call".split()
COUNTDOWNS = {"eta", "remaining", "left"}
TIMERS = {"elapsed", "ago", "took", "uptime", "waited"}
DURATIONS = {"time", "duration", "latency", "age", "ms", "s", "sec", "seconds"}
MOMENTS = {"", "time", "ts", "now", "at", "epoch", "of", "updated", "checked", "seen", "heartbeat"}


def last_name(text):
    """What stands before the last word, and that word."""
    start = re.search(r"[A-Z]*[a-z]*\Z", text).start()
    return text[:start], text[start:].lower()


def is_stamp(before, token, after, kind):
    if not re.search("[0-9]", token) and not re.search(r'(?i)id"?[:=][ "]*\Z', before):
        return False
    rest, key = last_name(re.sub(r"""[ "'\\:=#(]{1,6}\Z""", "", before))
    _, qualifier = last_name(re.sub(r"[-_ ]\Z", "", rest))
    following, second = re.match(r" ?([a-z]*) ?([a-z]*)", after.lower(), re.ASCII).groups()
    figures, unit = re.match(r"([0-9.]*) ?([a-z]*)", (token + after).lower()).groups()

    if key in COUNTERS:
        return True
    if kind == "tool_call":
        return False
    result = kind == "tool_result"
    if key == "trace" or (key == "id" and (result or qualifier in TRACES)):
        return True
    if re.match("(?i)req[-_]", token + after):
        return True
    if COUNTDOWNS & {key, qualifier, following, second}:
        return False
    colons = token.count(":")
    checked = qualifier in ("checked", "updated")
    hexadecimal = re.fullmatch("[-0-9a-fA-F]{8,}", token) and re.search("[a-fA-F]", token)
    return bool(
        TIMERS & {key, following}
        or (key in DURATIONS and qualifier in TIMERS)
        or second in ("ago", "elapsed")
        or colons >= 2
        or (len(figures) >= 10 and figures[0] == "1" and key in MOMENTS)
        or (colons and (result or checked or key in MOMENTS - {"at"}))
        or (result and (key in DURATIONS or (figures and unit in DURATIONS) or hexadecimal))
    )


def without_stamps(text, kind):
    pieces, kept = [], 0
    for token in TOKEN.finditer(text):
        start, end = token.span()
        if is_stamp(text[max(0, start - 60) : start], token[0], text[end : end + 60], kind):
            pieces.append(text[kept:start])
            kept = end
    return [*pieces, text[kept:]]


def fenced_code(text):
    return re.findall("```(.*?)```", text, re.DOTALL)


def is_code(text):
    marks = re.findall(r"(?=[{\[;].|=[^=]|[^ ]\()", text, re.DOTALL)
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
    """The greedy edits from one list of words to another, as (gone, come) pairs, or None."""
    sizes = [(a, b) for a in range(7) for b in range(7) if a or b]
    sizes.sort(key=lambda size: (max(size), -min(size), -size[0]))
    before, after, found = [*before, None], [*after, None], []
    while before:
        if before[0] == after[0]:
            before, after = before[1:], after[1:]
            continue
        fits = [(a, b) for a, b in sizes if before[a:] and before[a : a + 1] == after[b : b + 1]]
        if not fits:
            return None
        a, b = fits[0]
        found.append((before[:a], after[:b]))
        before, after = before[a:], after[b:]
    return found
