"""Every legal move of a decision. Nothing else sets a state."""

from dissensus.protocols.hardening.rules import State

START = "[*]"
_HUMAN = State.REQUIRES_HUMAN_VERIFICATION

# (state, event) -> what the machine's checks may make of the event -> the next state
TRANSITIONS: dict[tuple[str, str], dict[str, State]] = {
    (START, "opened"): {"R0 passes": State.EXPLORING, "R0 fails": State.HALT},
    (State.EXPLORING, "disclosed"): {"disclosure": State.EXPLORING},
    (State.EXPLORING, "attacked"): {
        "floor met": State.EXPLORING,
        "below the floor": State.REFRAME_REQUIRED,
    },
    (State.EXPLORING, "contributed"): {
        "turn": State.EXPLORING,
        "next round": State.EXPLORING,
        "agreement": State.PROVISIONAL,
        "out of rounds": State.UNRESOLVED,
    },
    (State.EXPLORING, "flagged"): {"finding": State.EXPLORING},
    (State.EXPLORING, "failed"): {"no foundation": State.UNRESOLVED},
    (State.REFRAME_REQUIRED, "reframed"): {"R0 passes": State.EXPLORING, "R0 fails": State.HALT},
    (State.PROVISIONAL, "echoed"): {"guard passes": State.PROVISIONAL_LOCK, "guard fails": _HUMAN},
    (State.PROVISIONAL, "flagged"): {"finding": State.PROVISIONAL},
    (State.PROVISIONAL, "failed"): {"no reply": State.PROVISIONAL},
    (State.PROVISIONAL_LOCK, "validated"): {
        "CONFIRM": State.LOCKED,
        "REJECT": State.EXPLORING,
        "out of rounds": State.UNRESOLVED,
    },
    (State.PROVISIONAL_LOCK, "flagged"): {"finding": State.PROVISIONAL_LOCK, "guard fails": _HUMAN},
    (State.PROVISIONAL_LOCK, "failed"): {"no reply": State.PROVISIONAL_LOCK},
    (_HUMAN, "reviewed"): {"guard passes": State.PROVISIONAL_LOCK, "guard fails": _HUMAN},
    (_HUMAN, "validated"): {"REJECT": State.EXPLORING, "out of rounds": State.UNRESOLVED},
    (_HUMAN, "flagged"): {"guard fails": _HUMAN},
    (State.LOCKED, "flagged"): {"finding": State.LOCKED, "guard fails": _HUMAN},
    (State.LOCKED, "completed"): {"workflow done": State.CONVERGED},
}

# Two events may make the same move, and a diagram shows it once.
MOVES = list(
    dict.fromkeys(
        (state, move, following)
        for (state, _), moves in TRANSITIONS.items()
        for move, following in moves.items()
    )
)
