"""Turns what studies want into tasks for workers, and what workers return into stored pairs."""
