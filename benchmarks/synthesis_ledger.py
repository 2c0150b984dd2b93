"""The synthesis store on a small and a large ledger: python benchmarks/synthesis_ledger.py

Times are CPU time.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from dissensus.analysis.population import simulate
from dissensus.protocols.synthesis import Constitution, Roles, soul_vector
from dissensus.store.accounts import read_economy
from dissensus.store.lattice import Lattice
from dissensus.store.ledger import Ledger
from dissensus.store.synthesis import SynthesisStore

DIM, SIZES = 256, (1000, 10_000)


def milliseconds(call, rounds=5):
    times = []
    for number in range(rounds):
        start = process_time()
        call(number)
        times.append(process_time() - start)
    return min(times) * 1e3


def measure(path):
    center, soul = soul_vector(DIM, 1), soul_vector(DIM, 2)
    with Ledger(path) as ledger:
        store, lattice = SynthesisStore(ledger), Lattice(ledger)

        def one_task(number):
            roles = Roles("agent-1", "agent-2", "agent-3")
            store.open(f"new-{number}", "Timed", Constitution(center), center, roles=roles)
            store.play(f"new-{number}", soul)

        return {
            "Balances and reputations, from cold": milliseconds(lambda _: read_economy(ledger)),
            "Waiting tasks, from cold": milliseconds(lambda _: SynthesisStore(ledger).waiting()),
            "Opening and settling a task": milliseconds(one_task),
            "The first precedent search": milliseconds(lambda _: lattice.search(center), 1),
            "A later precedent search": milliseconds(lambda _: lattice.search(center)),
        }


def main():
    run = partial(simulate, agents=20, witnesses=3, dim=DIM, grant=10**9, seed=0)
    columns = []
    with TemporaryDirectory() as folder:
        for tasks in (10, *SIZES):  # The first run loads Numba and FAISS.
            path = Path(folder, f"{tasks}.db")
            each = milliseconds(lambda _, path=path, tasks=tasks: run(path, tasks=tasks), 1) / tasks
            columns.append({"A simulated task": each, **measure(path)})
        print(f"A task takes {path.stat().st_size / tasks / 1e3:.0f} kB")
    _, small, large = columns
    print(f"| | {SIZES[0]:,} tasks | {SIZES[1]:,} tasks |\n|---|--:|--:|")
    for name in small:
        print(f"| {name} | {small[name]:,.1f} ms | {large[name]:,.1f} ms |")


if __name__ == "__main__":
    main()
