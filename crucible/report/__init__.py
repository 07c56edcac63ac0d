"""One view of each result, as data and as text, for every front."""
