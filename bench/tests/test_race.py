import math

import pytest

from bench.cases import parse_case
from bench.contenders import OURS, Contender
from bench.engine import Options
from bench.race import race
from bench.workloads import WORKLOADS

ALL_ROWS = Options(threads=2, repeats=1, call_seconds=math.inf)


def peer(name):
    return Contender(name, f"engines_for_tests:{name}", "f64")


@pytest.mark.parametrize("workload", WORKLOADS)
def test_qvmap_agrees_with_a_plain_simulator(workload):
    result = race(parse_case(f"{workload}-5x7"), [*OURS, peer("Plain")], ALL_ROWS)
    assert result.failures == {}
    assert result.timings["Plain"].distance < 1e-12
    assert 0 < result.timings["qvmap-f32"].distance < 1e-4


def test_a_wrong_or_crashed_peer_gets_no_time_and_the_others_go_on():
    contenders = [OURS[0], peer("Wrong"), peer("Crashing"), peer("Plain")]
    result = race(parse_case("hea-3x4"), contenders, ALL_ROWS)
    assert list(result.timings) == ["qvmap-f64", "Plain"]
    assert "away from qvmap's" in result.failures["Wrong"]
    assert "BrokenProcessPool" in result.failures["Crashing"]


def test_only_a_peer_is_timed_on_fewer_rows():
    options = Options(threads=2, repeats=2, call_seconds=1e-12)
    result = race(parse_case("hea-3x9"), [OURS[0], peer("Plain")], options)
    assert [timing.setup.timed_rows for timing in result.timings.values()] == [9, 2]
    assert [len(timing.seconds.repeats) for timing in result.timings.values()] == [2, 2]
