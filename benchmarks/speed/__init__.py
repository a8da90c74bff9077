"""The areas that `python -m benchmarks` times, each beside its peers."""
