"""What a capable user would write without dissensus: orjson, HashingVectorizer and plain Numba.

    python benchmarks/evaluate_peer.py LOG.jsonl OUT.parquet PROCESSES

It embeds each turn, gives it a symbol, and scores the session by rolling LZ76. That is less than
`dissensus evaluate` does: there is no word-level novelty, no reason and no check for agreement.
"""

import multiprocessing
import sys
from pathlib import Path

import numba
import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.feature_extraction.text import HashingVectorizer

VECTORIZER = HashingVectorizer(n_features=256, ngram_range=(1, 2), dtype=np.float32)
THRESHOLD, WINDOW = 0.85, 64


@numba.njit(cache=True, fastmath=True)
def symbolize(vectors):
    symbols = np.empty(len(vectors), np.int32)
    leaders = np.empty(len(vectors), np.int64)
    count = 0
    for row in range(len(vectors)):
        best, most = count, THRESHOLD
        for leader in range(count):
            cosine = np.float32(0)
            for k in range(vectors.shape[1]):
                cosine += vectors[row, k] * vectors[leaders[leader], k]
            if cosine > most:
                best, most = leader, cosine
        if best == count:
            leaders[count] = row
            count += 1
        symbols[row] = best
    return symbols


@numba.njit(cache=True)
def rolling_lz76(symbols):
    counts = np.zeros(len(symbols), np.int32)
    for end in range(1, len(symbols) + 1):
        first = at = max(0, end - WINDOW)
        while at < end:
            longest = 0
            for start in range(first, at):
                length = 0
                while at + length < end and symbols[start + length] == symbols[at + length]:
                    length += 1
                longest = max(longest, length)
            counts[end - 1] += 1
            at += longest + 1
    return counts


def score(lines):
    sessions = [orjson.loads(line) for line in lines]
    texts = [turn["text"] for session in sessions for turn in session["turns"]]
    vectors = VECTORIZER.transform(texts).toarray()
    rows, start = [], 0
    for session in sessions:
        symbols = symbolize(vectors[start : start + len(session["turns"])])
        start += len(symbols)
        lz = rolling_lz76(symbols)
        stuck = bool(lz[-1] < 0.5 * min(len(symbols), WINDOW))
        rows.append({"id": session["id"], "stuck": stuck, "symbols": symbols, "lz": lz})
    return pa.Table.from_pylist(rows)


if __name__ == "__main__":
    log, out, processes = sys.argv[1:]
    with Path(log).open("rb") as file, multiprocessing.Pool(int(processes)) as pool:
        chunks = iter(lambda: file.readlines(2 << 20), [])
        tables = map(score, chunks) if processes == "1" else pool.imap(score, chunks)
        pq.write_table(pa.concat_tables(tables), out)
