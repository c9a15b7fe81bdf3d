"""kithlab beside its peers, and against its own budgets: python -m benchmarks --help."""
