"""How fast the ledger appends and verifies: python -m benchmarks.ledger [ENTRIES]."""

import os
import resource
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from time import perf_counter

import dissensus as ds
from dissensus.store.aletheia import Aletheia
from dissensus.store.ledger import Ledger

COMMITS = 300


def timed(name, count, work):
    start = perf_counter()
    work()
    print(f"{name:32}{(perf_counter() - start) / count * 1e6:10,.1f} us each")


def main(entries):
    verdict = ds.verify(["5 km", "About 5,000 metres.", "5 miles"])
    with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db")) as ledger:
        aletheia = Aletheia(ledger)

        def record(count, aletheia=aletheia):
            for n in range(count):
                aletheia.record(verdict, f"How far is it to stop {n}?")

        def record_together():
            with ledger.transaction():
                record(entries)

        def under_wal():
            path = Path(folder, "wal.db")
            Ledger(path).close()
            with closing(sqlite3.connect(path)) as database:
                database.execute("PRAGMA journal_mode = WAL")
            with Ledger(path) as other:
                record(COMMITS, Aletheia(other))

        def sync_plain_file():
            with Path(folder, "plain").open("wb", buffering=0) as file:
                for _ in range(COMMITS):
                    file.write(bytes(500))
                    os.fsync(file.fileno())

        timed("record, in one transaction", entries, record_together)
        timed("record, each committed", COMMITS, lambda: record(COMMITS))
        timed("one fsync of a plain file", COMMITS, sync_plain_file)
        timed("the same commits under WAL", COMMITS, under_wal)
        timed("verify", entries, ledger.verify)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{Path(ledger.path).stat().st_size / entries:.0f} bytes each; peak {peak:.0f} MB")
        timed("calibration", entries, aletheia.calibration)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
