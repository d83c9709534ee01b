"""The benchmark of whole processes checks what it times."""

import sys
from pathlib import Path

import pytest

from bench.cases import parse_case
from bench.start import first

CASE = parse_case("hea-3x2")


def test_a_warm_process_finds_what_a_cold_one_left(tmp_path, monkeypatch):
    cache, found, run = tmp_path / "cache", [], first.run
    monkeypatch.setattr(first, "_OUR_REPEATS", 1)
    monkeypatch.setattr(first, "run", lambda *args: found.append(cache.exists()) or run(*args))
    times = first.measure(CASE, {"Python package": Path(sys.executable)}, 1, tmp_path, print)
    assert found[-4:] == [False, True, False, True]
    assert "| Python package |" in first.report(CASE, times)


def test_a_peer_with_other_results_is_an_error(tmp_path):
    wrong = tmp_path / "python"
    code = "import sys, numpy; numpy.save(sys.argv[1], numpy.full((2, 8), 1 / 8))"
    wrong.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{code}" "$4"\n')
    wrong.chmod(0o700)
    with pytest.raises(RuntimeError, match=r"JAX: row \d is"):
        first.measure(CASE, {"JAX": wrong}, 1, tmp_path, print)
