"""The schema, as the steps that build it. A database's `user_version` counts the steps it has had.

Never edit a released step: add one.
"""

from crucible.store.views import VIEWS

MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE matches (
            id INTEGER PRIMARY KEY,
            identity TEXT NOT NULL UNIQUE,
            dev_key TEXT NOT NULL,
            base_key TEXT NOT NULL,
            spec TEXT NOT NULL,
            options TEXT NOT NULL,
            tally TEXT NOT NULL,
            started_at REAL,
            barred TEXT NOT NULL DEFAULT '[]'
        )""",
        "CREATE INDEX matches_by_dev ON matches (dev_key)",
        """CREATE TABLE pairs (
            match_id INTEGER NOT NULL REFERENCES matches,
            number INTEGER NOT NULL,
            book_cursor INTEGER NOT NULL,
            opening_key INTEGER NOT NULL,
            fen TEXT NOT NULL,
            book_moves TEXT NOT NULL,
            dev_points INTEGER NOT NULL,
            mirrored INTEGER NOT NULL,
            mirrored_to_end INTEGER NOT NULL,
            seconds REAL NOT NULL,
            worker TEXT NOT NULL,
            clock_factor REAL NOT NULL,
            played_at REAL NOT NULL,
            PRIMARY KEY (match_id, number)
        ) WITHOUT ROWID""",
        """CREATE TABLE games (
            match_id INTEGER NOT NULL,
            number INTEGER NOT NULL,
            dev_is_black INTEGER NOT NULL,
            result INTEGER NOT NULL,
            ending TEXT NOT NULL,
            plies INTEGER NOT NULL,
            played_out INTEGER,
            trace BLOB NOT NULL,
            fault BLOB,
            UNIQUE (match_id, number, dev_is_black),
            FOREIGN KEY (match_id, number) REFERENCES pairs ON DELETE CASCADE
        )""",
        "CREATE INDEX faulty_games ON games (match_id, number, dev_is_black) WHERE fault IS NOT NULL",
        """CREATE TABLE spare_pairs (
            match_id INTEGER NOT NULL REFERENCES matches,
            number INTEGER NOT NULL,
            worker TEXT NOT NULL,
            pair BLOB NOT NULL,
            PRIMARY KEY (match_id, number)
        )""",
        """CREATE TABLE studies (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            engine TEXT NOT NULL,
            branch TEXT,
            subject TEXT NOT NULL,
            request TEXT NOT NULL,
            progress TEXT NOT NULL,
            state TEXT NOT NULL,
            reason TEXT NOT NULL,
            is_current INTEGER NOT NULL,
            name TEXT,
            revision INTEGER NOT NULL,
            created_at REAL NOT NULL,
            ended_at REAL
        )""",
        "CREATE INDEX studies_by_state ON studies (state)",
        "CREATE INDEX studies_by_branch ON studies (branch)",
        "CREATE INDEX studies_by_subject ON studies (subject)",
        "CREATE INDEX current_studies ON studies (kind, engine) WHERE is_current",
        "CREATE INDEX studies_by_feature ON studies (json_extract(request, '$.feature'), kind, engine)",
        """CREATE TABLE outcomes (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL,
            line TEXT,
            announced INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX unannounced_outcomes ON outcomes (id) WHERE NOT announced",
        "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        *VIEWS,
    ),
]
