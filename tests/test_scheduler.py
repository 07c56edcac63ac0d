from collections import Counter

from crucible.scheduler import Claim, Lane, Seat, choose


def claim(key, lane=Lane.EXPERIMENT, left=1000.0, asked_at=0.0, recent=0.0):
    return Claim(key, lane, asked_at, left, recent)


def test_lanes_go_in_order():
    claims = [claim(lane.name, lane) for lane in reversed(Lane)]
    served = []
    while claims:
        claims.remove(chosen := choose(claims))
        served.append(chosen.lane)
    assert served == sorted(Lane)


def test_the_match_nearest_its_end_goes_first():
    assert choose([claim("long", left=900), claim("short", left=100)]).key == "short"


def test_a_long_wait_outweighs_a_long_match():
    assert choose([claim("old", left=5000), claim("new", left=100, asked_at=60_000)]).key == "old"


def test_a_new_push_starts_at_once_even_under_higher_work():
    claims = [claim("hunt", Lane.HUNT), claim("push", left=None, asked_at=99)]
    assert choose(claims, Seat("hunt", 0.1)).key == "push"


def test_a_background_build_does_not_go_before_an_experiment():
    assert choose([claim("build", Lane.RECENT, left=None), claim("idea")], Seat("build", 0.1)).key == "idea"


def test_experiments_keep_a_quarter_of_the_cores():
    served = Counter()
    for _ in range(400):
        served[choose([claim("hunt", Lane.HUNT, recent=served["hunt"]), claim("idea", recent=served["idea"])]).key] += 1
    assert served == {"hunt": 300, "idea": 100}


def test_engines_are_not_restarted_for_a_small_or_brief_gain():
    assert choose([claim("a", left=1000), claim("b", left=10)], Seat("a", 1)).key == "a"
    assert choose([claim("a", left=1000), claim("b", left=950)], Seat("a", 60)).key == "a"
    assert choose([claim("a", left=1000), claim("b", left=500)], Seat("a", 60)).key == "b"
