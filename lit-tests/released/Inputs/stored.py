"""Repeats the commands of each release's runs.txt, whose last word is the file that each wrote."""

import csv
import json
import math
import shlex
import subprocess
from pathlib import Path


def expect_kept(now, then, place, compares_values=True):
    """An object may have gained keys, and a number may round otherwise."""
    if isinstance(then, dict):
        for key in then:
            assert key in now, f"{place} has lost '{key}'"
            expect_kept(now[key], then[key], f"{place}.{key}", compares_values)
    elif isinstance(then, list):
        for i, pair in enumerate(zip(now, then, strict=True)):
            expect_kept(*pair, f"{place}[{i}]", compares_values)
    elif type(then) in (int, float):
        is_near = math.isclose(now, then, abs_tol=1e-12)
        assert is_near or not compares_values, f"{place} is {now}, and was {then}"
    else:
        assert now == then if compares_values else type(now) is type(then), (place, now, then)


def read(text, name):
    if name.endswith(".json"):
        return json.loads(text)
    header, *rows = csv.reader(text.splitlines())
    return [header, *([float(cell) for cell in row] for row in rows)]


def repeat(folder, line):
    *words, name = shlex.split(line)
    is_profile = "--profile=json" in words
    command = [*words, "--device=cpu", f"--format={name.rpartition('.')[2]}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, (line, done.stderr)
    now = read(done.stderr if is_profile else done.stdout, name)
    expect_kept(now, read((folder / name).read_text(), name), name, not is_profile)


lists = list(Path(__file__).parent.glob("*/runs.txt"))
assert lists
for runs in lists:
    for line in runs.read_text().splitlines():
        print(line, flush=True)
        repeat(runs.parent, line)
