"""Engines' source: mirrors of their repositories, merges, checkouts and builds."""
