"""Who must go before whom, from what each produces and consumes."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from dissensus.errors import InputError


def dependencies(
    nodes: Mapping[str, tuple[Collection[str], Collection[str]]],
    given: Iterable[str] = (),
    noun: str = "agent",
) -> dict[str, tuple[str, ...]]:
    """For each name's (produces, consumes), the names that it waits for, in an order that works.

    Names that become ready together keep the order they came in. What is `given` needs no producer.
    """
    producers: dict[str, list[str]] = {product: [] for product in given}
    at_hand = set(producers)
    for name, (produces, _) in nodes.items():
        for product in produces:
            producers.setdefault(product, []).append(name)

    reasons: dict[str, dict[str, str]] = {name: {} for name in nodes}
    missing = []
    for name, (_, consumes) in nodes.items():
        for product in consumes:
            others = [other for other in producers.get(product, ()) if other != name]
            reasons[name].update(dict.fromkeys(others, product))
            if not others and product not in at_hand:
                missing.append(f"{noun} {name!r} consumes {product!r}")
    if missing:
        raise InputError(f"{' and '.join(missing)}, which no other {noun} produces")

    sorter = TopologicalSorter(reasons)
    try:
        sorter.prepare()
    except CycleError as error:
        links = pairwise(reversed(error.args[1]))
        circle = "; ".join(f"{a!r} needs {reasons[a][b]!r} from {b!r}" for a, b in links)
        raise InputError(f"{noun}s wait for each other in a cycle: {circle}") from None
    place = {name: index for index, name in enumerate(nodes)}
    ordered = {}
    while ready := sorted(sorter.get_ready(), key=place.__getitem__):
        ordered.update({name: tuple(reasons[name]) for name in ready})
        sorter.done(*ready)
    return ordered
