import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from bench.cases import parse_case
from bench.contenders import OURS, Contender
from bench.engine import Options
from bench.notebook import Notebook
from bench.results import CaseResult, Setup, Spread, Timing
from bench.venue import Shape, Venue, forecast
from bench.workloads import FAMILIES

OPTIONS = Options(threads=2, repeats=1, call_seconds=0.02, jit="off")


def peer(name, **traits):
    return Contender(name, f"engines_for_tests:{name}", "f64", **traits)


PLAIN = peer("Plain", rows_in_processes=True)


@pytest.fixture(scope="module")
def venue():
    with pytest.MonkeyPatch.context() as patch, closing(Venue(Notebook())) as venue:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent))
        yield venue


def test_qvmap_agrees_with_a_plain_simulator_whose_rows_two_processes_share(venue):
    for name in [*(f"{family}-5x3" for family in FAMILIES), "qv-4x1"]:
        result = venue.race(parse_case(name), [*OURS, PLAIN], OPTIONS)
        assert result.failures == {}
        assert result.timings["Plain"].distance < 1e-12
        assert 0 < result.timings["qvmap-f32"].distance < 1e-4

    result = venue.race(parse_case("qaoa-3x2-grad"), [*OURS, PLAIN], OPTIONS)
    assert list(result.timings) == ["qvmap-f64", "Plain"]

    result = venue.race(
        parse_case("hea-3x9"), [OURS[0], PLAIN], replace(OPTIONS, call_seconds=1e-9)
    )
    assert [timing.setup.timed_rows for timing in result.timings.values()] == [9, 2]


def test_a_wrong_crashed_or_hopeless_peer_gets_no_time_and_the_others_go_on(venue):
    peers = map(peer, ["Wrong", "Crashing", "Hanging", "Tracing"])
    options = replace(OPTIONS, patience=0.5)
    result = venue.race(parse_case("hea-2x2"), [OURS[0], PLAIN, *peers], options)
    assert list(result.timings) == ["qvmap-f64", "Plain"]
    assert "away from qvmap's" in result.failures["Wrong"]
    assert "ended with 1" in result.failures["Crashing"]
    assert result.skips["Hanging"].startswith("stopped after")
    assert result.skips["Tracing"] == "it would have to compile 1,000,000 gates"


def test_tuning_goes_on_where_the_last_run_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    case, contenders = parse_case("hea-2x2"), [peer("Tunable")]
    path = tmp_path / "settings.json"

    with closing(Venue(Notebook(path))) as venue:

        def setup(tuning):
            options = replace(OPTIONS, call_seconds=math.inf, tuning=tuning)
            return venue.race(case, contenders, options).timings["Tunable"].setup

        hurried = setup(tuning=0.5)
        assert (hurried.settings["delay"], hurried.untried) == (200, 1)
        assert setup(tuning=100).settings["delay"] == 0
        hurried = setup(tuning=0.5)
        assert (hurried.settings["delay"], hurried.untried) == (0, 0)
    assert Notebook(path).read("plain", case).best["delay"] == 0
    assert Notebook(path, "another machine").read("plain", case).best == {}


def test_a_forecast_takes_the_best_rate_of_the_likest_large_cases():
    def past(name, qubits, seconds):
        timing = Timing(Setup("1", {}, 1, slow=False), 0, Spread.of([seconds]))
        return Shape(name, qubits, 10, 1, False), CaseResult(name, 1, {"p": timing})

    history = [
        past("hea-4", 4, 1e-9),
        past("hea-16", 16, 3),
        past("hea-17", 17, 4),
        past("qv", 16, 1),
    ]
    assert forecast("p", Shape("hea-18", 18, 20, 1, False), history) == 16
    assert forecast("p", Shape("qft-18", 18, 20, 1, False), history) == 8
    assert forecast("p", Shape("hea-5", 5, 20, 1, False), history) is None
    assert forecast("other", Shape("hea-18", 18, 20, 1, False), history) is None
