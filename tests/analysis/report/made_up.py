"""Small sessions of each kind."""

MARKUP = "</script></p><img src=x onerror=\"document.title='ran'\"><a href='//x'>{{ 7*7 }}&amp;"
BROKEN = "{oops"
EMPTY = {"id": "empty", "turns": []}


def looping(turns=12, id="looping"):
    said = ["Export the March invoices as a spreadsheet.", "The billing portal refused the export."]
    return {
        "id": id,
        "turns": [{"speaker": "ab"[n % 2], "text": said[n % 2]} for n in range(turns)],
    }


def healthy(id="healthy"):
    said = ["Why has checkout slowed down since Tuesday?", "Each query opens a fresh connection."]
    return {"id": id, "turns": [{"speaker": s, "text": t} for s, t in zip("ab", said, strict=True)]}


def debate(*rounds, id="debate"):
    turns = [
        {"speaker": f"p{n}", "round": k, "answer": answer, "text": f"Method {k}x{n} gives {answer}"}
        for k, answers in enumerate(rounds)
        for n, answer in enumerate(answers)
    ]
    return {"id": id, "turns": turns}


def hostile():
    """Markup in every field that the page shows."""
    turns = [{"speaker": MARKUP + s, "text": MARKUP, "answer": MARKUP} for s in "abc" * 4]
    return {"id": MARKUP, "task": MARKUP, "turns": turns}
