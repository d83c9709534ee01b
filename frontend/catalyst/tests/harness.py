"""Exports programs with Catalyst, and runs them with the built tools.

A `program` is IR as text, a @qjit function, or a plain function or QNode, which is given to qjit.
The tools are in $QVMAP_BUILD/bin, by default build/bin.
"""

import json
import os
import re
import runpy
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("QVMAP_BUILD", ROOT / "build")) / "bin"
EXPORT = ROOT / "examples" / "catalyst" / "export.py"
TIMEOUT = 300

_export = runpy.run_path(str(EXPORT))["export"]


class ToolError(Exception):
    """A tool refused its input, with exit status 1. Any other failure is an AssertionError."""


@dataclass
class Run:
    results: list
    profile: dict


def seeds(default=1):
    """The seeds of a random test: QVMAP_TEST_SEEDS of them, if that is set."""
    return range(int(os.environ.get("QVMAP_TEST_SEEDS", default)))


def export(program, *args, **qjit_options):
    """The program's generic IR, for arguments like `args`."""
    if isinstance(program, str):
        return program
    if not hasattr(program, "generate_ir"):
        from catalyst import qjit  # slow, and tests of IR as text do without

        program = qjit(program, target="mlir", **qjit_options)
    return _export(program, *args)


def _call(tool, *arguments, stdin=""):
    command = [str(BIN / tool), *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=TIMEOUT)
    if done.returncode == 1:
        raise ToolError(done.stderr)
    assert done.returncode == 0, f"{tool} ended with {done.returncode}:\n{done.stderr}"
    return done


def opt(text, *flags):
    """What qopt prints for this IR."""
    return _call("qopt", "-", *flags, stdin=text).stdout


def _count_results(text):
    """Of the first function that is not private."""
    if '"func.func"' not in text:
        text = opt(text, "--from=mlir", "--mlir-print-op-generic")
    head = next(x for x in text.splitlines() if '"func.func"' in x and '"private"' not in x)
    results = re.search(r"function_type = \(.*?\) -> (\(.*?\)|\S+)", head)[1]
    return len(re.findall(r"\w+", re.sub(r"<\S*>", "", results)))


def run_profiled(program, *args, flags=()):
    """Runs it with qrun. Each of `args` is one array; `flags` are more of qrun's."""
    text = export(program, *args)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.mlir").write_text(text)
        command = [folder / "program.mlir", "--profile=json", *flags]
        for i, arg in enumerate(args):
            np.save(folder / f"a{i}.npy", np.asarray(arg))
            command += ["--arg", folder / f"a{i}.npy"]
        outputs = [folder / f"r{i}.npy" for i in range(_count_results(text))]
        for output in outputs:
            command += ["-o", output]
        stderr = _call("qrun", *command).stderr
        profile = json.loads(stderr[re.search(r"^\{", stderr, re.MULTILINE).start() :])
        return Run([np.load(output) for output in outputs], profile)


def run(program, *args, flags=()):
    """The program's results, as a flat list of arrays."""
    return run_profiled(program, *args, flags=flags).results


def error_of(action, *args, **options):
    """The message with which `run` or `opt` fails: error_of(run, function, x)."""
    try:
        action(*args, **options)
    except ToolError as error:
        return str(error)
    raise AssertionError("the tool did not fail")
