"""Every kernel that the package can ask for. The emulator refuses to launch any other."""

FLOATS = ["dissensus::Half", "float", "double"]
ROWS = [f"{kind}, {packed}" for kind in FLOATS for packed in ("true", "false")]
SYMBOLS = ["char", "short", "int", "long long"]

KERNELS = [
    f"dissensus::cuda::{name}"
    for name in [
        *(f"{f}<{rows}>" for f in ("cosine", "disagreement_of_many", "project") for rows in ROWS),
        *(f"disagreement<{rows}, {k}>" for rows in ROWS for k in (2, 3, 4, 5)),
        *(f"entropy<{rows}, dissensus::cuda::{r}>" for rows in ROWS for r in ("Weights", "Logits")),
        *(f"normalize<{rows}>" for rows in ROWS[2:]),
        *(f"clip<{kind}>" for kind in FLOATS[1:]),
        *(f"symbolize<{kind}>" for kind in FLOATS),
        *(f"{f}<{kind}>" for f in ("count_windows", "count_by_scanning") for kind in SYMBOLS),
        "find_sources<int>",
        "count_from_sources<int>",
    ]
]
