from pathlib import Path

import pytest

from crucible.config import load_config
from crucible.errors import InputError
from crucible.play.rules import Adjudication, Limit
from crucible.stats.sprt import Sprt

ENGINE = '[[engines]]\nname = "e"\nrepo = "https://me:hunter2@host/e"\nbuild_cmd = "make"\nbinary_path = "e"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "crucible.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "crucible.toml")

    return load


def test_defaults(load, tmp_path):
    config = load(ENGINE)
    assert config.data_dir == tmp_path / ".crucible"
    assert (config.testing.rules.limit, config.testing.rules.adjudication) == (Limit(10_000, 100), Adjudication())
    assert (config.testing.sprt.test(), config.testing.max_games) == (Sprt(0, 5, 0.05, 0.05, 16, "normalized"), 100_000)
    assert "hunter2" not in repr(config)


def test_the_example_is_valid_and_shows_the_defaults(load):
    example = load((Path(__file__).parents[2] / "crucible.toml.example").read_text())
    assert example.testing.model_dump() == load(ENGINE).testing.model_dump()


def test_a_file_as_windows_saves_it(load):
    assert load(ENGINE.replace("\n", "\r\n"), "utf-8-sig") == load(ENGINE)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load(ENGINE, "utf-16")


@pytest.mark.parametrize(
    ("repo", "expected"),
    [("../e", "{up}/e"), ("~/e", "{home}/e"), ("git@host:me/e", "git@host:me/e"), ("file:///e", "file:///e")],
)
def test_local_paths_start_at_the_files_folder(load, tmp_path, repo, expected):
    config = load(ENGINE.replace("https://me:hunter2@host/e", repo))
    assert config.engines[0].repo == expected.format(up=tmp_path.parent, home=Path.home())


def test_a_profile_overrides_testing(load):
    config = load(
        ENGINE + '[testing]\ntime_control = "1+0.01"\nhash_mb = 8\nconcurrency = 2\nsprt = { alpha = 0.01 }\n'
        '[profiles.simplify]\nbranches = ["exp/s-*"]\nsprt = { elo0 = -5, elo1 = 0 }\nthen = "deep"\n'
        "[profiles.deep]\ntime_control = { depth = 9 }\nadjudication = false\n"
    )
    simplify, deep, _ = config.profiles.values()
    assert (simplify.sprt.test(), simplify.hash_mb, simplify.rules.limit) == (Sprt(-5, 0, 0.01), 8, Limit(1000, 10))
    assert (deep.rules.limit, deep.rules.adjudication) == (Limit(depth=9), None)
    assert config.chain(config.profile_for_branch("exp/s-a/b")) == ["simplify", "deep"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"\[\[engines\]\]"),
        (ENGINE.replace("[[engines]]", "[engines]"), "double brackets"),
        (ENGINE * 2, "same name"),
        (ENGINE + "[testing]\nconcurency = 2", "unknown key 'concurency'. Did you mean \"concurrency\""),
        (ENGINE + "concurrency = 2", r"belongs under \[testing\]"),
        (ENGINE + 'data_dir = "x"', "top of the file"),
        (ENGINE + "[testing.sprt]\nelo0 = 5", "must be less than elo1"),
        (ENGINE + "[testing.sprt]\nelo1 = nan", "finite"),
        (ENGINE + "[testing.sprt]\nalpha = 5", "error rates"),
        (ENGINE + "[testing]\nconcurrency = true", "whole number"),
        (ENGINE + "[testing]\nmax_games = 0", "max_games"),
        (ENGINE + "[testing.time_control]\nnodes = 5\nbase_ms = 5", "just one of"),
        (ENGINE + '[testing]\ntime_control = "fast"', "not a time control"),
        (ENGINE + 'branches = "main"', "must be a list"),
        (ENGINE + "options = { Hash = 1, hash = 2 }", "twice"),
        (ENGINE + '[profiles.a]\nthen = "b"\n[profiles.b]\nthen = "a"', "cycle: a → b → a"),
        (ENGINE + '[profiles.a]\nthen = "z"', "no profile 'z'"),
        (ENGINE.replace('name = "e"', 'name = "../e"'), "folder's name"),
        (ENGINE.replace('path = "e"', 'path = "a/../../e"'), "inside the checkout"),
        (ENGINE.replace('path = "e"', 'path = "/bin/sh"'), "inside the checkout"),
        (ENGINE.replace('"make"', "“make”"), "straight quotes"),
        (ENGINE.replace('"make"', '"C:\\Users"'), "single quotes"),
        ("a = " + "[" * 100_000, "not valid TOML"),
        ("#" * (2 << 20), "limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(InputError, match=message) as error:
        load(text)
    assert "hunter2" not in str(error.value)
