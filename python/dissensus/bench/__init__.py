"""Times the kernels beside their peers, for `dissensus bench` and for benchmarks/."""
