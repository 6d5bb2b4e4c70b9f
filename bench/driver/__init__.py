"""Runs the benchmarks and prints their tables.

It imports only the standard library. Linux starts a child's peak memory at its parent's, so the
parent must stay small.
"""
