import pytest

from bench.tuning import descend, descend_twice, grow_rows, rows_within


def test_descent_keeps_the_best_value_of_each_setting_and_tries_none_twice():
    tried = []

    def cost(settings):
        tried.append((settings["width"], settings["mode"]))
        return abs(settings["width"] - 4) + {"a": 2, "b": 1}[settings["mode"]]

    assert descend({"width": [2, 4, 5], "mode": ["a", "b"]}, cost) == ({"width": 4, "mode": "b"}, 1)
    assert tried == [(2, "a"), (4, "a"), (5, "a"), (4, "b")]


@pytest.mark.parametrize(
    ("times", "once", "twice"),
    [
        # A pair that no single step from the start reaches.
        ({"2a": [10], "4a": [11], "2b": [9, 9], "4b": [5]}, "2b", "4b"),
        # Noise in a close loser's time. The clear loser has no second time to give.
        ({"2a": [10, 10], "4a": [20], "2b": [11, 8]}, "2a", "2b"),
    ],
)
def test_cheap_trials_get_a_second_descent(times, once, twice):
    for is_cheap, expected in (False, once), (True, twice):
        left = {name: iter(own) for name, own in times.items()}
        best = descend_twice(
            {"width": [2, 4], "mode": ["a", "b"]},
            lambda settings, left=left: next(left["{width}{mode}".format(**settings)]),
            lambda is_cheap=is_cheap: is_cheap,
        )
        assert "{width}{mode}".format(**best) == expected


@pytest.mark.parametrize(
    ("row_seconds", "all_rows", "expected"),
    [(0.001, 777, 777), (0.01, 777, 99), (5.0, 777, 3), (5.0, 2, 2)],
)
def test_a_subset_fits_the_time_and_leaves_no_thread_idle(row_seconds, all_rows, expected):
    assert rows_within(1.0, row_seconds, all_rows, threads=3) == expected


def test_a_fixed_cost_does_not_keep_the_subset_small():
    rows = grow_rows(1.0, lambda rows: 0.1 + 0.001 * rows, all_rows=10_000, threads=2)
    assert 800 < rows <= 900
