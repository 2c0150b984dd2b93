"""Drawing a protocol's legal moves, so that its page cannot drift from its table."""

from collections.abc import Iterable


def mermaid(moves: Iterable[tuple[str, str, str]]) -> str:
    """A Mermaid state diagram of (state, label, next state). Parallel moves share an arrow."""
    arrows: dict[tuple[str, str], list[str]] = {}
    for state, label, following in moves:
        arrows.setdefault((state, following), []).append(label)
    lines = [f"    {a} --> {b}: {', '.join(labels)}" for (a, b), labels in arrows.items()]
    return "\n".join(["stateDiagram-v2", *lines])
