"""Errors, threads, memory and progress."""
