"""The stages that a group goes through, and the legal moves between them."""

_STOPS = ("stability", "diminishing_returns", "joy_collapse", "no_output", "out_of_rounds", "split")
_FROM_MEASURED = {
    "free": "resonance",
    "rhythm": "silence",
    "seizure": "scatter",
    "joy_reset": "drift",
    "budget": "cards",
    "vote": "cards",
    **dict.fromkeys(_STOPS, "salvage"),
}

# From a stage, by a label, to the next stage. Out of the first four, the label is the Claustrum's.
TRANSITIONS: dict[str, dict[str, str]] = {
    "resonance": {**_FROM_MEASURED, "staleness": "drift"},
    "silence": {"free": "resonance", "budget": "cards", "split": "salvage"},
    "drift": _FROM_MEASURED,
    "scatter": {**_FROM_MEASURED, "framing": "drift"},
    "cards": {"paired": "seed", "no_entrants": "salvage"},
    "seed": {"framed": "build"},
    "build": {"again": "build", "decided": "attack"},
    "attack": {"survivors": "distill", "all_killed": "cards", "last_round": "salvage"},
    "distill": {"stated": "vote"},
    "vote": {
        "accepted": "salvage",
        "next_round": "seed",
        "all_rejected": "cards",
        "last_round": "salvage",
    },
    "salvage": {"buried": "ended"},
    "ended": {},
}
MEASURED = ("resonance", "drift", "scatter")
