"""The examples give the numbers of their theory, and those of --help and the docs run."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from helpers import expect_close, probabilities, qrun, run_tests

ROOT = Path(sys.argv[2])
EXAMPLES = ROOT / "examples"


def test_bell_reaches_tsirelsons_bound():
    result = probabilities(EXAMPLES / "bell.qasm", "--params", EXAMPLES / "chsh.csv")
    expect_close(result @ [1, -1, -1, 1] @ [1, 1, 1, -1], 2 * np.sqrt(2))


def test_kernel_is_the_squared_overlap():
    table = ["--params", EXAMPLES / "points.csv"]
    result = probabilities(EXAMPLES / "kernel.qasm", *table, *table, "--outcome", "00")
    u, v = np.loadtxt(EXAMPLES / "points.csv", delimiter=",").T
    phases = [z0 * u + z1 * v + z0 * z1 * u * v for z0 in (1, -1) for z1 in (1, -1)]
    states = np.exp(-0.5j * np.array(phases)) / 2
    expect_close(result.reshape(3, 3), np.abs(states.conj().T @ states) ** 2)


def test_qaoa_cuts_an_edge_as_on_any_cubic_graph_without_triangles():
    sweeps = ["--sweep", "gamma=0:3.14:16", "--sweep", "beta=0:1.57:16"]
    result = probabilities(EXAMPLES / "qaoa.qasm", *sweeps, "--qubits", "0,1")
    gamma, beta = np.meshgrid(np.linspace(0, 3.14, 16), np.linspace(0, 1.57, 16), indexing="ij")
    cut = (1 + np.sin(4 * beta) * np.sin(gamma) * np.cos(gamma) ** 2) / 2
    expect_close(result[:, 1] + result[:, 2], cut.ravel())


def test_the_qaoa_landscape_peaks_where_theory_says():
    sweeps = ["--sweep=gamma=0:pi/2:24", "--sweep=beta=0:pi/2:9"]
    flags = ["--expval", EXAMPLES / "maxcut.txt", "--plot=landscape.svg"]
    result = probabilities(EXAMPLES / "qaoa.qasm", *sweeps, *flags)
    gamma, beta = np.linspace(0, np.pi / 2, 24)[:, None], np.linspace(0, np.pi / 2, 9)
    cut = 15 * (1 + np.sin(4 * beta) * np.sin(gamma) * np.cos(gamma) ** 2) / 2
    expect_close(result.reshape(24, 9), cut, 1e-12)
    peak = f"highest {cut.max():.6g} at gamma = 0.6147, beta = 0.3927"
    assert peak in Path("landscape.svg").read_text()


def test_the_commands_of_help_and_docs_run_and_print_what_they_show():
    Path("examples").symlink_to(EXAMPLES)
    docs = (ROOT / "docs/qrun.md").read_text()
    text = (qrun("--help").stdout.decode() + docs).replace("\\\n", "")
    commands = re.findall(r"^ *(qrun examples/.*)$", text, re.MULTILINE)
    assert len(commands) > 5
    for line in commands:
        subprocess.run(line, shell=True, check=True, stdout=subprocess.DEVNULL)
    ((line, shown),) = re.findall(r"^\$ (qrun .*?)\n(.*?)```", docs, re.MULTILINE | re.DOTALL)
    printed = subprocess.check_output(f"LC_ALL=C.UTF-8 {line}", shell=True, text=True)
    assert printed == shown, printed


run_tests(globals())
