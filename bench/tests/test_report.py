from dataclasses import replace

import pytest

from bench import digest
from bench.goals import Entry, standings
from bench.limits import Limit, Peaks
from bench.record import Record
from bench.report import as_markdown, goals_table
from bench.results import CaseResult, Setup, Spread, Timing
from bench.venue import Shape


def entry(name, qubits, rows, share=0.1, **seconds):
    """qvmap takes a second in either precision."""
    setup = Setup("1", {"fusion": 3}, rows, slow=False, first_seconds=2, peak_bytes=5_000_000)
    seconds |= {"qvmap-f64": 1, "qvmap-f32": 1}
    timings = {who: Timing(setup, 0.0, Spread.of([own])) for who, own in seconds.items()}
    limits = dict.fromkeys(["qvmap-f64", "qvmap-f32"], Limit(9, share, share / 2))
    shape = Shape(name, qubits, 10, rows, name.endswith("grad"))
    return Entry(shape, CaseResult(name, rows, timings), limits)


@pytest.mark.parametrize(
    ("case", "verdicts"),
    [
        (entry("hea-8x9", 8, 9, aer=99, qulacs=19.9, qsim=4), ["**missed**", "met"]),
        (entry("hea-9x9", 9, 9, aer=8, qsim=3.9), ["met", "**missed**"]),
        (entry("hea-9x9", 9, 9, 0.7, aer=2, qsim=0.9), ["met by the limit", "**slower**"]),
        (entry("hea-9x1", 9, 1, aer=1, qsim=0.99), ["met", "**slower**"]),
        (entry("qft-9x9", 9, 9, qsim=1), ["no peer", "met"]),
        (entry("hea-9x9-grad", 9, 9, catalyst=1.5), ["met", "no peer"]),
    ],
)
def test_a_case_is_judged_against_the_best_peer_of_its_precision(case, verdicts):
    assert [standing.verdict for standing in standings([case])] == verdicts


def test_the_case_furthest_from_its_goal_comes_first():
    cases = [entry("hea-8x9", 8, 9, aer=10, qsim=8), entry("qv-9x1", 9, 1, 0.9, qsim=0.4)]
    rows = [line.split(" | ")[:2] for line in goals_table(cases).splitlines()[2:]]
    order = [(name.strip("| `"), precision) for name, precision in rows]
    assert order == [("qv-9x1", "f32"), ("hea-8x9", "f64"), ("hea-8x9", "f32"), ("qv-9x1", "f64")]


def test_the_compact_tables_name_the_best_and_the_soonest_peer_and_each_miss():
    case = entry("qaoa-8x1000", 8, 1000, aer=30, qulacs=12, qsim=5)
    aer = case.result.timings["aer"]
    setup = replace(aer.setup, first_seconds=1, peak_bytes=0)
    case.result.timings["aer"] = replace(aer, setup=setup)
    cases = [case, entry("qasmbench-file", 9, 1)]

    def rows(text):
        return text.splitlines()[2:]

    assert rows(digest.workloads_table(cases)) == ["| 8 × 1,000 |  | 12× |  |  | 5× |  |"]
    assert rows(digest.ratios_table(cases)) == [
        "| `qaoa-8x1000` | Qulacs | **12**, missed | 20 | 10% of FMA | **5** | 4 | 10% of FMA |",
        "| `file` |  |  | 1 | 10% of FMA |  | 1 | 10% of FMA |",
    ]
    assert rows(digest.costs_table(cases)) == [
        "| `qaoa-8x1000` | 2,000 | 1,000 Aer | 2,000 | 2,000 | 5 | 5 | 5 | 5 |",
        "| `file` | 2,000 |  | 2,000 |  | 5 |  | 5 |  |",
    ]


def test_a_record_reads_back_and_its_report_hides_no_skip_or_failure():
    case = entry("hea-8x9", 8, 9, aer=30)
    case.result.skips["catalyst"] = "stopped after 5 s"
    case.result.failures["qulacs"] = "row 3 is off"
    record = Record({"CPU": "any"}, Peaks(1e9, 2e9), 0.5, {"hea-8x9": case})
    assert Record.from_json(record.as_json()) == record
    text = as_markdown(record)
    assert "| `hea-8x9` | 1,000 | 1,000 | skipped | failed | 30,000 |" in text
    assert "| `hea-8x9` | 2,000 | 2,000 |  |  | 2,000 |" in text
    assert "| `hea-8x9` | 5 | 5 |  |  | 5 |" in text
    assert "catalyst: stopped after 5 s" in text
    assert "qulacs: row 3 is off" in text
