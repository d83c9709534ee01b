import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

from bench.engine import Options
from bench.results import Spread
from bench.vmap import experiments
from bench.vmap.experiments import CATALYST, LOWERINGS, Laboratory, Pair
from bench.vmap.programs import Program, triple_copy
from bench.vmap.report import pairs_table


def test_every_contender_runs_and_a_wrong_one_gets_no_time(tmp_path, monkeypatch):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as catalyst:
        laboratory = Laboratory(catalyst, tmp_path, Options(threads=2, repeats=1))
        program = Program("empty", 3, 2)
        assert list(laboratory.series([program])[0].times) == [*LOWERINGS, CATALYST]

        narrow, wide = laboratory.widths(experiments.WIDTHS)
        assert narrow.lines == wide.lines

        def skips_a_row(program):
            return triple_copy(program).replace("= %c0 to", "= %c1 to")

        monkeypatch.setattr(experiments, "LOWERINGS", {"wrong": (skips_a_row, ""), **LOWERINGS})
        with pytest.raises(ValueError, match="row 0"):
            laboratory.series([program])


@pytest.mark.parametrize(
    ("target", "verdict"),
    [
        ({"most": 0.25}, "0.2 | met"),
        ({"most": 0.1}, "0.2 | **missed**"),
        ({"least": 4}, "5 | met"),
        ({"least": 10}, "5 | **missed**"),
    ],
)
def test_a_ratio_is_held_to_its_target(target, verdict):
    pair = Pair(Program("hea", 2, 1), Spread.of([1.0]), Spread.of([5.0]))
    assert pairs_table([pair], ("ours", "other"), **target).endswith(f"| {verdict} |")
