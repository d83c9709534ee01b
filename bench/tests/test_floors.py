from bench.contenders import Floor
from bench.floors import times_table
from bench.results import CaseResult, Setup, Spread, Timing

NAMES = ["qvmap-f64", "qvmap-f32", "aer", "qsim"]
FLOORS = [Floor("qvmap-f64", "aer", 10), Floor("qvmap-f32", "qsim", 1)]


def timing(*seconds, rows=100):
    return Timing(Setup("1", {}, rows, slow=False), 0.0, Spread.of(list(seconds)))


def table_row(aer, failures=None):
    timings = {"qvmap-f64": timing(0.009, 0.01, 0.013), "qvmap-f32": timing(0.005)}
    timings |= {"qsim": timing(0.02)} | ({"aer": aer} if aer else {})
    return times_table([CaseResult("c", 100, timings, failures or {})], NAMES, FLOORS).splitlines()[
        2
    ]


def test_a_row_has_medians_spreads_ratios_and_the_mark_of_a_subset():
    row = table_row(timing(12.345, rows=10))
    assert row == "| c | 10 ±20% | 5 | 12,300 † | 20 | 1,230 | 4 | met |"


def test_one_ratio_below_its_floor_is_a_miss():
    assert table_row(timing(0.099)).endswith("| 9.9 | 4 | **missed** |")


def test_a_failed_peer_gives_no_ratio_and_no_pass():
    assert table_row(None, {"aer": "broken"}).endswith("| failed | 20 | none | 4 | **missed** |")
