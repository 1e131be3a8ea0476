"""The parts of benchmark.py, grouped by what a reader wants to know."""
