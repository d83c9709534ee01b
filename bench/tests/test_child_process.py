import numpy as np
import pytest

from bench.cases import Case, parse_case
from bench.circuit import Circuit, Gate
from bench.engine import Options
from bench.process import Qrun, measure_compile, measure_memory, measure_start_up

OPTIONS = Options(threads=2, repeats=2)


def test_start_up_is_of_runs_that_write_the_result(tmp_path):
    assert len(measure_start_up(3, tmp_path, OPTIONS).repeats) == 8
    assert np.load(tmp_path / "out.npy").tolist() == [[1, 0, 0, 0, 0, 0, 0, 0]]


def test_compile_time_is_of_a_circuit_with_that_many_gates(tmp_path):
    assert len(measure_compile(200, tmp_path, OPTIONS).parse_and_compile.repeats) == 2
    body = (tmp_path / "in.qasm").read_text().partition("] q;\n")[2]
    assert len(body.splitlines()) == 200


def test_memory_counts_a_state_a_thread_and_the_chunk(tmp_path):
    use = measure_memory(parse_case("qaoa-6x10"), tmp_path, OPTIONS)
    assert (use.states, use.chunk) == (2 * 16 * 64, 10 * 8 * (64 + 8))
    assert use.peak > use.result > 10 * 8 * 64


def test_a_failed_run_is_no_measurement(tmp_path):
    qrun = Qrun(Case("bad", Circuit(1, (Gate("nope", (0,)),)), 1), tmp_path, OPTIONS)
    with pytest.raises(RuntimeError, match="nope"):
        qrun.run()
