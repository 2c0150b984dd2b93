"""python -m tests.fuzz TARGET [libFuzzer's flags]. `.ci/fuzz` builds the core for it."""

import sys
from pathlib import Path

if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["dissensus"]):
        import dissensus.analysis.evaluate  # noqa: F401  Otherwise it would load too late.
        from tests.fuzz.targets import TARGETS

    name, *flags = sys.argv[1:]
    target, seeds = TARGETS[name]
    corpus = Path("build/corpus", name)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    atheris.Setup([name, f"-artifact_prefix=tests/fuzz/found/{name}-", *flags, str(corpus)], target)
    atheris.Fuzz()
