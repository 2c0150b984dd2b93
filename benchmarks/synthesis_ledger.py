"""The synthesis store on a small and a large ledger: python benchmarks/synthesis_ledger.py

Times are CPU time. The large ledger takes 2 GB of temporary disk.
"""

import sqlite3
from contextlib import closing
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

DIM, TASKS, COPIES = 256, 1000, 100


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


def repeat(source, target, copies):
    """Chain copies of a run under new ids. Simulating as many tasks would take minutes."""
    Ledger(target).close()
    with Ledger(source) as ledger:
        rows = list(ledger.chain())
    seq, sig = 0, ""
    with closing(sqlite3.connect(target)) as database, database:
        for copy in range(copies):
            for row in rows:
                subject, key = f"{row.subject}/{copy}", row.key and f"{row.key}/{copy}"
                row = row._replace(seq=seq + 1, subject=subject, key=key, prev_sig=sig).signed()
                database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
                seq, sig = row.seq, row.sig


def main():
    run = partial(simulate, agents=20, witnesses=3, dim=DIM, grant=10**9, seed=0)
    with TemporaryDirectory() as folder:
        paths = Path(folder, "small.db"), Path(folder, "large.db")
        run(Path(folder, "warm.db"), tasks=10), measure(Path(folder, "warm.db"))
        each = milliseconds(lambda _: run(paths[0], tasks=TASKS), 1) / TASKS
        print(f"A simulated task: {each:.1f} ms, {paths[0].stat().st_size / TASKS / 1e3:.0f} kB")
        repeat(*paths, COPIES)
        small, large = map(measure, paths)
    print(f"| | {TASKS:,} tasks | {TASKS * COPIES:,} tasks |\n|---|--:|--:|")
    for name in small:
        print(f"| {name} | {small[name]:,.1f} ms | {large[name]:,.1f} ms |")


if __name__ == "__main__":
    main()
