"""Playing chess between UCI engines. Knows nothing of git or the database."""
