import pytest

from crucible.play import probe
from crucible.play.rules import Limit, Rules
from tests.support.world import FEW_POSITIONS, SHORT_BOOK

FEATURES = """
[[engines.features]]
name = "greed"
off = { Skill = 0 }
reason = "Takes what hangs"
[[engines.features]]
name = "unwired"
off = { Ponder = true }
[[engines.features]]
name = "legality"
"""


@pytest.fixture
def featured(world):
    (world.folder / "suite.epd").write_text(FEW_POSITIONS)
    world.repo.commit(skill=1)

    def configure(profile="sprt = { elo0 = -200 }\nmax_games = 60", features=FEATURES):
        world.configure(
            engine=features, rest=f'[census]\npositions = "suite.epd"\ndepth = 1\n[profiles.ablate]\n{profile}'
        )
        return world

    return configure


def test_each_feature_gets_its_own_match_and_decision(featured):
    world = featured()
    assert [each["decision"] for each in world.json("features")] == [None] * 3
    greed, unwired = world.json("ablate", "--all", "--wait")
    assert (greed["decision"], greed["options"]["dev"]["Skill"], greed["sprt"]["elo1"]) == ("keep", "0", 0)
    assert unwired["decision"] == "too_close"
    assert "never exercised" in unwired["reason"]
    assert world.json("judge", greed["id"])["decision"] == "wait"
    listed = world.json("features")
    assert [each["name"] for each in listed] == ["unwired", "greed", "legality"]
    assert listed[0]["changes_search"] == 0 < listed[1]["changes_search"]


def test_a_rule_that_hurts_is_retired(featured):
    world = featured(features=FEATURES.replace("Skill = 0", "Skill = 1"))
    world.repo.commit(skill=0)
    assert world.json("ablate", "greed", "--wait")["decision"] == "retire"


@pytest.mark.parametrize(("limit", "word"), [('"10+1"', "wtime"), ("{ nodes = 10 }", "go")])
def test_a_pass_is_no_evidence_if_only_chance_made_the_games_differ(featured, limit, word):
    lenient = "sprt = { elo0 = -900, elo1 = -600, min_games = 2 }\nadjudication = false"
    world = featured(f'{lenient}\ntime_control = {limit}\nopening_book = "late.epd"')
    (world.folder / "late.epd").write_text(SHORT_BOOK)
    world.repo.commit(skill=0, jitters_on=word)
    found = world.json("ablate", "unwired", "--wait")
    assert (found["verdict"], found["decision"]) == ("H1Accepted", "too_close")


def test_the_default_bounds_are_those_of_a_non_regression(featured):
    world = featured("max_games = 2")
    sprt = world.json("ablate", "greed", "--wait")["sprt"]
    assert (sprt["elo0"], sprt["elo1"]) == (-5, 0)


@pytest.mark.parametrize(
    ("name", "said"), [("legality", "fixed"), ("gred", "greed"), ("unwired", 'no option "Pander"')]
)
def test_what_cannot_be_ablated_is_refused(featured, name, said):
    world = featured(features=FEATURES.replace("Ponder", "Pander"))
    assert said in world.cli("ablate", name, status=2).stderr
    assert world.json("experiments", "--all") == []


@pytest.mark.parametrize(("nodes", "restarts"), [(7, False), ("leaky", True)])
@pytest.mark.parametrize("rules", [Rules(Limit(nodes=10), fresh_state=True), Rules(Limit(nodes=50_000))])
def test_an_engine_that_remembers_games_gets_a_new_process_for_each(engine, nodes, restarts, rules):
    path = engine(nodes=nodes)
    assert probe.inspect(path, path.parent, (), (), rules).restarts == restarts


def test_a_random_engine_is_restarted_only_for_an_ablation(engine):
    path = engine(nodes="random")
    for fresh_state in (False, True):
        rules = Rules(Limit(nodes=50_000), fresh_state=fresh_state)
        assert probe.inspect(path, path.parent, (), (), rules).restarts == fresh_state
