"""Benchmarks, on throw-away data. Every figure is a ratio between sides of one run."""
