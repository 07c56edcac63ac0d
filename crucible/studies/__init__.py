"""Studies: questions that ask for builds and matches, and read their results. One module for each."""
