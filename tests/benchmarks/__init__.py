"""Benchmarks beside the peers. `tox -e benchmark` runs them; pytest does not."""
