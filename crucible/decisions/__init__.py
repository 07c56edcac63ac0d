"""From diffs and stored evidence to what should be done with a change."""
