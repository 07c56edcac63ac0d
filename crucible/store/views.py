"""Views for people to query. Their names and columns are a promise: docs/sql.md describes them."""

_ARM = """SELECT id AS match_id, '{arm}' AS arm,
    json_extract(spec, '$.{arm}.program.engine') AS engine,
    json_extract(spec, '$.{arm}.program.commit') AS git_commit,
    json_extract(spec, '$.{arm}.program.path') AS path
    FROM matches"""
_OPTIONS = """SELECT matches.id AS match_id, '{arm}' AS arm,
    json_extract(value, '$[0]') AS name, json_extract(value, '$[1]') AS value
    FROM matches, json_each(options, '$[{side}]')"""

VIEWS = (
    f"CREATE VIEW arms AS {_ARM.format(arm='dev')} UNION ALL {_ARM.format(arm='base')}",
    f"""CREATE VIEW arm_options AS
        {_OPTIONS.format(arm="dev", side=0)} UNION ALL {_OPTIONS.format(arm="base", side=1)}""",
    """CREATE VIEW experiments AS
        SELECT studies.id, engine, branch, name, state, subject AS dev_commit,
            json_extract(progress, '$.base_commit') AS base_commit,
            json_extract(request, '$.feature') AS feature,
            stage.key + 1 AS stage, json_extract(stage.value, '$.match_id') AS match_id
        FROM studies LEFT JOIN json_each(progress, '$.stages') AS stage WHERE kind = 'experiment'""",
    """CREATE VIEW results AS
        SELECT match_id, games, wins, games - wins - losses AS draws, losses,
            (games + wins - losses) / (2.0 * games) AS score, pentanomial, llr, conclusion
        FROM (
            SELECT id AS match_id, 2 * json_extract(tally, '$.pairs') AS games,
                json_extract(tally, '$.wins') AS wins, json_extract(tally, '$.losses') AS losses,
                json_extract(tally, '$.pentanomial') AS pentanomial, json_extract(tally, '$.llr') AS llr,
                json_extract(tally, '$.conclusion') AS conclusion
            FROM matches
        )""",
    """CREATE VIEW game_results AS
        SELECT match_id, 2 * number + dev_is_black + 1 AS game, number + 1 AS pair,
            iif(dev_is_black, 'black', 'white') AS dev_colour, iif(dev_is_black, 2 - result, result) / 2.0 AS dev_score,
            ending, plies, fen, book_moves, worker, clock_factor
        FROM games JOIN pairs USING (match_id, number)""",
    """CREATE VIEW endings AS
        SELECT match_id, ending, count(*) AS games,
            sum(dev_score = 1) AS dev_wins, sum(dev_score = 0.5) AS draws, sum(dev_score = 0) AS base_wins
        FROM game_results GROUP BY match_id, ending""",
    """CREATE VIEW game_lengths AS
        SELECT match_id, CASE dev_score WHEN 1 THEN 'dev' WHEN 0 THEN 'base' ELSE 'nobody' END AS winner,
            count(*) AS games, min(plies) AS shortest, avg(plies) AS mean, max(plies) AS longest
        FROM game_results GROUP BY match_id, dev_score""",
    """CREATE VIEW faults AS
        SELECT matches.id AS match_id, arm.key AS arm, kind.key AS kind, kind.value AS games
        FROM matches, json_each(tally, '$.faults') AS arm, json_each(arm.value) AS kind""",
)
