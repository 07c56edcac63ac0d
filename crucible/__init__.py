"""Crucible: push a chess engine branch, get an SPRT verdict."""

__version__ = "0.1.0"
