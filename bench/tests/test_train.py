import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bench.cases import parse_case
from bench.engine import Options
from bench.results import CaseResult, Setup, Spread, Timing
from bench.train import contenders, trial
from bench.train.contenders import FORWARD, QVMAP, Trainer
from bench.train.experiments import TrainResult, measure_case, soonest
from bench.train.report import first_result_table, warm_table
from bench.train.trial import FirstResult

OPTIONS = Options(threads=2, repeats=1)


def stand_in(name, *faults):
    engine = "trainers_for_tests:parameter_shift"
    return Trainer(name, engine, "f64", choices={"fault": faults} if faults else {})


def test_only_a_contender_whose_every_setting_is_right_gets_a_time(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setattr(trial, "_REPEAT_SECONDS", 0)
    trainers = [
        replace(QVMAP, starts=1),
        FORWARD,
        stand_in("wrong", "none", "gradient"),
        stand_in("lazy", "no gradient"),
        stand_in("crashing", "crash"),
        replace(stand_in("right"), call_amplitudes=16),
    ]
    result = measure_case(parse_case("hea-3x3"), trainers, replace(OPTIONS, call_seconds=math.inf))
    assert result.warm.timings["right"].setup.timed_rows == 3
    assert list(result.warm.timings) == list(result.first) == [QVMAP.name, FORWARD.name, "right"]
    assert "row 2 is 1e-08 away" in result.warm.failures["wrong"]
    assert "shape" in result.warm.failures["lazy"]
    assert "ended with 3" in result.warm.failures["crashing"]


class Scripted:
    """A process whose rows take `row` seconds each, and whose first call takes 600 / `row`."""

    def __init__(self, trainer, case, settings, rows, options):
        self.version, self.row, self.rows = "", settings["row"], rows
        self.first, self.is_open = FirstResult(600 / self.row, 1000, False), True

    def ask(self, method, rows=None, call_rows=None, at_least_seconds=None):
        assert self.is_open
        self.rows = rows or self.rows
        return self.row * rows if method == "repeat" else np.zeros((self.rows, 2))

    def close(self):
        self.is_open = False


def test_a_peer_has_its_best_setting_for_each_figure_and_is_scaled_to_all_rows(monkeypatch):
    monkeypatch.setattr(trial, "Process", Scripted)
    ours = Trainer("ours", "", "f64", is_peer=False, choices={"row": [1]})
    peer = Trainer("peer", "", "f64", choices={"row": [5, 2, 3]}, call_amplitudes=32)
    result = measure_case(parse_case("hea-3x20"), [ours, peer], OPTIONS)
    timings = result.warm.timings
    assert [timing.setup.timed_rows for timing in timings.values()] == [20, 4]
    assert (timings["peer"].setup.settings, timings["peer"].seconds.median) == ({"row": 2}, 40)
    assert result.first == {
        "ours": FirstResult(600, 1000, False),
        "peer": FirstResult(600 / 5 + 16 * 5, 1000 + 16 * 5, True),
    }


def test_the_first_result_is_a_settings_median():
    unsteady, steady = ([FirstResult(s, s + 1, False) for s in each] for each in ([1, 5, 6], [4]))
    assert soonest([unsteady, steady]) == FirstResult(4, 5, False)


@pytest.mark.parametrize(("slower", "verdict"), [(1, ""), (1.25, " **missed**")])
def test_each_ratio_is_held_to_its_goal(slower, verdict):
    seconds = [4 * slower, 1, 8 * slower, 80, 12]
    timings = {
        trainer.name: Timing(Setup("", {}, 9, False), 0, Spread.of([time]))
        for trainer, time in zip(contenders.TRAINERS, seconds, strict=True)
    }
    first = {
        QVMAP.name: FirstResult(slower, 10, False),
        contenders.TENSORCIRCUIT.name: FirstResult(100, 120, True),
    }
    results = [TrainResult(4, CaseResult("", 9, timings), first)]

    cells = warm_table(results).splitlines()[-1].strip("| ").split(" | ")
    ratios = [10 / slower, 3 / slower, 4 * slower]
    assert [cells[3], cells[6], cells[8]] == [f"{ratio:g}{verdict}" for ratio in ratios]
    assert first_result_table(results, contenders.FIRST_RESULT).endswith(
        f"| 100,000 † | {100 / slower:g}{verdict} | 10,000 | 120,000 † | 12 **missed** |"
    )
