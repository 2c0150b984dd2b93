"""What a benchmark run records. `dissensus bench --json` prints it, and `--compare` reads it."""

from pathlib import Path

import msgspec

from dissensus.errors import InputError
from dissensus.files import check_version

FORMAT = 1


class Result(msgspec.Struct, frozen=True):
    workload: str
    threads: int  # 0 stands for a GPU.
    seconds: float
    peers: dict[str, float]  # Each one's seconds.
    targets: dict[str, float]  # The speed-up aimed for over each named peer.
    error: float | None
    bandwidth_share: float | None

    @property
    def best_peer(self) -> str | None:
        return min(self.peers, key=self.peers.__getitem__, default=None)

    def speedup(self, peer: str) -> float:
        return self.peers[peer] / self.seconds


class Run(msgspec.Struct, frozen=True):
    format: int
    cpu: str  # Or the GPU, whose level is its architecture.
    level: str
    versions: dict[str, str]
    bytes_per_second: dict[int, float]  # Memory read bandwidth, by number of threads.
    results: list[Result]

    @property
    def on_gpu(self) -> bool:
        return 0 in self.bytes_per_second


def load_run(path: Path) -> Run:
    try:
        run = msgspec.json.decode(path.read_bytes(), type=Run)
        check_version(run.format, FORMAT)
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(f"{path} is not the output of `dissensus bench --json`: {error}") from None
    return run


def duration(seconds: float) -> str:
    units = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)]
    unit, size = next((pair for pair in units if seconds >= 0.9995 * pair[1]), ("ns", 1e-9))
    return f"{seconds / size:.3g} {unit}"
