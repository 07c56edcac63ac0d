import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.tuning import simulate
from crucible.config.parameters import parse_parameter, read_parameters
from crucible.errors import InputError
from crucible.stats.spsa import Parameter, Spsa, Tuning
from tests.support.world import QUICK

LINES = "Skill, int, 0, 0, 1, 0.5, 0.05\nMove Overhead, int, 50.0, 0.0, 100.0, 5.0, 0.002\n"


def tune(world, games, *more, lines=LINES, status=0):
    (world.folder / "params.txt").write_text(lines)
    arguments = "tune", "--params", "params.txt", "--games", games, *more
    return world.cli(*arguments, status=status) if status else world.json(*arguments)


def test_a_mis_set_option_is_recovered_and_then_tested(world):
    found = tune(world, 120, "--wait")
    assert found["values"]["Skill"] == 1
    assert found["history"][-1]["games"] == 120
    assert "Skill, 1" in world.cli("experiments", found["id"]).stdout
    [test] = world.run().values()
    assert (test["id"], test["verdict"]) == (found["experiment"], "H1Accepted")
    assert (test["options"]["dev"]["Skill"], test["options"]["base"]["Skill"]) == ("1", "0")


def test_the_values_survive_a_kill_and_other_concurrency(world):
    world.configure(f"{QUICK}concurrency = 2")
    undisturbed = tune(world, 100, "--wait")["history"]
    world.configure()
    for path in world.data_dir.glob("crucible.db*"):
        path.unlink()
    number = tune(world, 100)["id"]
    with world.daemon() as daemon:
        world.until(number, lambda each: each["games"])
        daemon.kill()
    world.run()
    assert world.show(number)["history"] == undisturbed


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("Skil, int, 0, 0, 1, 1, 0.002", 'Did you mean "Skill"'),
        ("Skill, int, 0, 0, 2, 1, 0.002", "outside the engine's own"),
        ("Skill, float, 0, 0, 1, 1, 0.002", "as a float"),
        ("Ponder, int, 0, 0, 1, 1, 0.002", "check option"),
    ],
)
def test_what_the_engine_cannot_take_is_refused(world, line, said):
    assert said in tune(world, 10, lines=line, status=2).stderr
    assert world.json("status")["jobs"] == []


@pytest.mark.parametrize(
    "text",
    [
        LINES.replace(", ", "\t"),
        LINES.replace(", ", ";").replace(" ", "\xa0"),
        "\ufeff" + LINES.replace("\n", "\r\n"),
        f"```\n# Mine\n\n{LINES.replace(', ', ',')}```",
        "name,type,value,min,max,c_end,r_end\n" + LINES.replace("\n", ",,\n") + ",,,,,,\n",
        LINES.replace("Skill", '"Skill"').replace("int", "INT").replace("0.002", "2e-3  # usual"),
    ],
)
def test_lines_as_people_paste_them(tmp_path, text):
    (tmp_path / "clean").write_text(LINES)
    (tmp_path / "pasted").write_bytes(text.encode())
    assert read_parameters(tmp_path / "pasted") == read_parameters(tmp_path / "clean")


@pytest.mark.parametrize(
    "line",
    ["A, int, 1, 0, 2, 0,5, 0,002", "A, int, 5, 0, 2, 1, 1", "A, int, nan, 0, 2, 1, 1", "A, int, 1, 0, 2, 0, 1", LINES],
)
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "p").write_text(LINES + line)
    with pytest.raises(InputError, match="line 3"):
        read_parameters(tmp_path / "p")


@given(
    st.lists(
        st.sampled_from(["A", "int", "float", "0", "1", "-2", "1e400", "1e-320", "0.5", "", '"', "inf"]),
        min_size=5,
        max_size=8,
    )
)
def test_a_line_is_refused_or_gives_values_in_range(cells):
    try:
        parameter = parse_parameter(", ".join(["A", "float", *cells[:5]]) if len(cells) == 5 else ", ".join(cells))
    except ValueError:
        return
    spsa = Spsa(Tuning((parameter,), 10, 1), "seed")
    spsa.observe(4)
    assert all(parameter.low <= value <= parameter.high for value in (*spsa.values, *spsa.trial(1)[0]))


def test_the_schedule_is_fishtests():
    pairs, c_end, r_end, k = 1000, 4.0, 0.002, 10
    spsa = Spsa(Tuning((Parameter("A", True, 0, -1e6, 1e6, c_end, r_end),), pairs, 1), "seed")
    for _ in range(k - 1):
        spsa.observe(2)
    c = c_end * pairs**0.101 / k**0.101
    r = r_end * c_end**2 * (100 + pairs) ** 0.602 / (100 + k) ** 0.602 / c**2
    [dev], [base] = spsa.trial(k - 1)
    spsa.observe(4)
    assert (abs(dev), base) == (pytest.approx(c), -dev)
    assert spsa.values == [pytest.approx(r * dev * 2)]


@pytest.mark.parametrize("lag", [1, 1000])
def test_twenty_noisy_parameters_converge_however_late_the_results(lag):
    before, after = simulate(20, 15_000, lag, random.Random(1))
    assert after < before / 2
