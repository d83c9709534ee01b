import runpy
from pathlib import Path

import numpy as np
import pytest

from bench.cases import CPU_SHAPES, GPU_SHAPES, parse_case, select_cases
from bench.workloads import WORKLOADS, generate

SHARED = Path(__file__).resolve().parents[3] / "shared" / "workloads" / "workloads.py"


@pytest.fixture(scope="module")
def shared():
    if not SHARED.exists():
        pytest.skip("there is no ../shared/workloads to compare with")
    return runpy.run_path(str(SHARED))


def test_the_cases_are_the_shared_ones(shared):
    assert shared["CPU_SHAPES"] == CPU_SHAPES
    assert shared["GPU_SHAPES"] == GPU_SHAPES
    assert list(shared["WORKLOADS"]) == list(WORKLOADS)


@pytest.mark.parametrize("workload", WORKLOADS)
def test_gates_and_text_equal_the_shared_workloads(shared, workload):
    for qubits in range(2, 29):
        theirs = shared["WORKLOADS"][workload](qubits)
        ours = generate(workload, qubits)
        assert list(ours.gates) == theirs
        assert ours.qasm() == shared["to_qasm"](qubits, theirs)


@pytest.mark.parametrize(
    ("workload", "gates", "columns"), [("hea", 144, 96), ("qaoa", 276, 8), ("brick", 140, 140)]
)
def test_size_at_twelve_qubits(workload, gates, columns):
    circuit = generate(workload, 12)
    assert (len(circuit.gates), circuit.columns) == (gates, columns)


def test_a_shorter_table_is_the_head_of_a_longer_one():
    case = parse_case("hea-4x100")
    assert np.array_equal(case.table(7), case.table(100)[:7])


def test_globs_choose_standard_cases_and_other_names_make_new_ones():
    assert len(select_cases(["*"])) == len(select_cases(["*"], GPU_SHAPES)) == 18
    chosen = select_cases(["*-24x2", "hea-24*", "brick-5x3"])
    assert [case.name for case in chosen] == ["hea-24x2", "qaoa-24x2", "brick-24x2", "brick-5x3"]
    assert (chosen[-1].circuit.qubits, chosen[-1].rows) == (5, 3)


@pytest.mark.parametrize("name", ["nope-4x4", "hea", "hea-1x4", "hea-4x0", "*-99x*"])
def test_a_name_that_is_no_case_is_refused(name):
    with pytest.raises(ValueError, match="matches no standard case"):
        select_cases([name])
