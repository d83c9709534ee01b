import json

import pytest
from gpu_stand_ins import SITE
from test_floors import timing

from bench.cases import parse_case, select_cases
from bench.circuit import Circuit, Gate
from bench.contenders import Contender
from bench.engine import BUILD, Options
from bench.gpu import gradients, report, tiers
from bench.gpu.contenders import OURS, OURS_F32
from bench.gpu.findings import Findings, Race
from bench.gpu.first_call import FirstCall
from bench.gpu.library import Context, Executable, Library
from bench.gpu.measure import PARTS, measure
from bench.gpu.transfers import Transfers
from bench.limits import Limit, Peaks
from bench.results import CaseResult, Spread


def peer(name):
    return Contender(name, f"gpu_stand_ins:{name}", "f64")


def run(cases, contenders, parts):
    options = Options(threads=1, repeats=1)
    *_, findings = measure(SITE, select_cases(cases), contenders, options, parts, print)
    return findings


def test_every_part_runs_and_qvmap_agrees_with_a_peer():
    findings = run(["hea-5x7", "qaoa-5x7", "brick-5x7"], [OURS, OURS_F32, peer("Fused")], PARTS)
    assert not findings.has_failed
    assert len(findings.races) == 3
    for race in findings.races:
        assert race.result.timings["Fused"].distance < 1e-12
        assert race.result.timings["Fused"].setup.settings == {"width": 3}
        assert 0 < race.result.timings["qvmap-f32"].distance < 1e-4
        assert race.limit.operations_per_amplitude > 0
    assert [entry.name for entry in findings.transfers + findings.first_calls] == ["hea-5x7"] * 2
    assert report.as_markdown(findings).replace("`", "").count("| hea-5x7 |") == 7
    assert json.loads(report.as_json(findings))["transfers"][0]["result_bytes"] == 7 * 32 * 8


def test_a_wrong_or_missing_peer_gets_no_time_and_the_others_go_on():
    findings = run(["hea-3x4"], [OURS, peer("Wrong"), peer("Absent"), peer("Fused")], ["calls"])
    result = findings.races[0].result
    assert findings.has_failed
    assert list(result.timings) == ["qvmap-f64", "Fused"]
    assert "away from qvmap's" in result.failures["Wrong"]
    assert "Absent" in result.failures["Absent"]


def test_gradients_are_timed_and_checked():
    cases = select_cases(["hea-3x2", "qaoa-4x2"])
    findings = list(gradients.measure(SITE, cases, ["f64", "f32"], None))
    assert [finding.has_failed for finding in findings] == [False] * 4

    def wrong(case):
        return lambda: case.table(case.rows)

    findings += gradients.measure(SITE, cases[:1], ["f64"], wrong)
    assert gradients.as_markdown(findings).count("(wrong)") == 1


def test_a_status_becomes_an_error_with_its_message():
    context = Context(Library(SITE.library_folder), "cpu")
    with pytest.raises(RuntimeError, match="there is no gate 'nope'"):
        Executable(context, Circuit(1, (Gate("nope", (0,)),)), "f64")
    context.close()


@pytest.mark.parametrize(
    ("name", "qubits", "custatevec", "jax", "limit", "floor", "goal"),
    [
        ("hea", 12, 10, 25, 0.1, "met", "met"),
        ("hea", 12, 4, 25, 0.69, "met", "**missed**"),
        ("hea", 12, 3.9, 25, 0.7, "**missed**", "met"),
        ("hea", 12, 4, 24, 0.1, "**missed**", "**missed**"),
        ("hea", 13, 1.5, 10, 0.1, "met", "**missed**"),
        ("hea", 13, 4, 9, 0.1, "**missed**", "met"),
        ("qv", 12, 1, 1, 0.1, "met", "met"),
        ("qv", 13, 0.9, 10, 0.1, "**missed**", "**missed**"),
    ],
)
def test_floors_and_goals_depend_on_the_case(name, qubits, custatevec, jax, limit, floor, goal):
    timings = {"qvmap-f64": timing(1), "custatevec": timing(custatevec), "jax": timing(jax)}
    race = Race(qubits, CaseResult(name, 100, timings), Limit(1, limit, limit / 2))
    text = report.as_markdown(Findings("card", Peaks(1, 1), list(timings), [race]))
    verdicts = [line.split()[-2] for line in text.splitlines() if line.startswith(f"| {name} |")]
    assert verdicts == [floor, goal]


@pytest.mark.parametrize(
    ("chunks", "pinned", "ordinary", "verdicts"),
    [(8, 5, 10, ["met", "met"]), (8, 5.1, 11, ["**missed**"] * 2), (7, 9, 10, ["none", "met"])],
)
def test_transfers_are_judged_by_the_slower_part(chunks, pinned, ordinary, verdicts):
    spreads = (Spread.of([seconds]) for seconds in (4, 3, pinned, 20, ordinary))
    cells = report.transfers_table([Transfers("c", 1, chunks, *spreads)]).splitlines()[2].split("|")
    assert [cells[8].strip(), cells[12].strip()] == verdicts


def test_a_first_call_may_take_under_twenty_milliseconds_more():
    entries = [FirstCall("c", 1, 1, first, 0.1) for first in (0.119, 0.121)]
    rows = report.first_calls_table(entries).splitlines()[2:4]
    assert [row.split()[-2] for row in rows] == ["met", "**missed**"]


def test_tiers_are_timed_and_their_bits_compared(monkeypatch):
    driver = BUILD / "runtime/src/cuda/tests/libqv_cuda_mock.so"
    if not driver.exists():
        pytest.skip("this build has no mock of the CUDA driver")
    monkeypatch.setenv("QVMAP_CUDA_DRIVER", str(driver))
    monkeypatch.setattr(SITE.card, "device", "cuda")
    case = parse_case("brick-3x2")
    for question in "probs", "gradient":
        [finding] = tiers.measure(SITE, [case], ["f32"], question)
        assert finding.has_same_bits
        assert finding.compile_seconds > 0
    assert "| brick-3x2 | f32 |" in tiers.as_markdown([finding])
    assert "| brick-3x2 | 3 |" in tiers.races_as_markdown([tiers.race(SITE, case, 3, "probs")])


def test_only_the_warm_calls_wait_for_the_second_tier(monkeypatch):
    modes = []
    plan = Executable.__init__

    def spy(self, context, *arguments):
        modes.append(context.jit)
        plan(self, context, *arguments)

    monkeypatch.setattr(Executable, "__init__", spy)
    assert not run(["hea-3x2"], [OURS], ["calls"]).has_failed
    assert modes[:2] == ["auto", SITE.jit]
