"""The claims of both papers, measured: `python -m benchmarks.claims` writes docs/claims.md."""
