"""`crucible monitor`: the daemon's state in a terminal. It reads the store, and needs no connection to the daemon."""
