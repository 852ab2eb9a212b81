"""Timings beside the strongest rivals. Run `python -m benchmarks` from the repository root."""
