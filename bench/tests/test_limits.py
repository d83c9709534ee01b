import pytest

from bench.cases import parse_case
from bench.circuit import Angle, Circuit, Gate
from bench.engine import BUILD
from bench.limits import Limit, Peaks, least_operations, limit_of
from bench.scale.runner import in_turns
from bench.scale.threads import verdict
from bench.workloads import generate


def circuit(text):
    words = (gate.split() for gate in text.split(","))
    return Circuit(
        3, tuple(Gate(name, tuple(map(int, qubits)), Angle(0)) for name, *qubits in words)
    )


@pytest.mark.parametrize(
    ("gates", "operations"),
    [
        ("h 0, rz 0, ry 0", 0),
        ("h 0, cx 0 1, x 1, ccx 0 1 2, rz 1, cp 0 2", 0),
        ("cx 0 1, ry 0, cry 0 1", 3),
        ("cx 0 1, rz 0, rz 1, cp 0 1, rx 0, rx 1", 8),
        ("cx 0 1, rz 0, cx 0 1, rx 1, rz 1, ry 1", 12),
    ],
)
def test_the_least_arithmetic_has_no_moves_first_layer_or_last_phases(gates, operations):
    assert least_operations(circuit(gates)) == operations


def test_the_least_arithmetic_of_brick():
    assert least_operations(generate("brick", 12)) == 2 * 7 * 12 + 44


def test_a_plan_counts_only_where_it_does_less():
    case, peaks = parse_case("brick-12x2"), Peaks(fmas_per_second=8192, bytes_per_second=16)
    assert limit_of(case, 50, peaks) == Limit(50, 50, 140 + 4096)
    assert limit_of(case, 0, peaks).arithmetic_seconds == 0
    assert limit_of(case, 999, peaks, "f32") == Limit(212, 106, 140 + 2048)


def test_a_process_on_one_core_has_one_thread_and_its_results_are_in_its_memory():
    [(footprint, _)] = in_turns([(parse_case("qft-10x1000"), 1)], BUILD / "runtime", repeats=1)
    assert footprint.threads == 1
    assert 8 * 1000 * 1024 < footprint.peak_bytes < 4 * 8 * 1000 * 1024


@pytest.mark.parametrize(
    ("many", "memory", "expected"),
    [(1, 0, "met"), (1, 1, "met"), (1.1, 0.69, "**missed**"), (1.1, 0.71, "bound by memory")],
)
def test_memory_excuses_a_miss_only_if_the_goal_would_need_most_of_it(many, memory, expected):
    assert verdict(12, many, memory, cores=16) == expected
