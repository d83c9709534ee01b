"""--plot draws the result where its axes say."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from helpers import TWO, expect_close, expect_error, qrun, run_tests, write_circuit

SVG = {"": "http://www.w3.org/2000/svg"}


def plot(*arguments):
    qrun(*arguments, "--plot=plot.svg", "-o", "result.npy")
    return ElementTree.parse("plot.svg").getroot()


def texts(node):
    return [text.text for text in node.iterfind(".//text", SVG)]


def reading(svg, axis):
    """The value at a place, by the labels of the ticks."""
    ticks = svg.find(f"g[@class='{axis}-axis']", SVG).findall("text", SVG)[:-1]
    places = [float(tick.get(axis)) - (4 if axis == "y" else 0) for tick in ticks]
    return np.polynomial.Polynomial.fit(places, [float(tick.text) for tick in ticks], 1)


def lines(svg):
    found = {}
    for line in svg.iterfind(".//polyline", SVG):
        x, y = np.array([p.split(",") for p in line.get("points").split()], dtype=float).T
        found[line.find("title", SVG).text] = reading(svg, "x")(x), reading(svg, "y")(y)
    return found


def test_lines_pass_through_their_values_and_ticks_are_round():
    svg = plot(TWO, "--sweep=a=3:-1:9", "--set=b=0", "--expval=Z0", "--expval=X0")
    drawn = lines(svg)
    for name, function in (("expval(Z0)", np.cos), ("expval(X0)", np.sin)):
        expect_close(drawn[name], [np.linspace(-1, 3, 9), function(np.linspace(-1, 3, 9))], 2e-3)
        assert name in texts(svg)
    steps = [f"{tick / 2:.1f}" for tick in range(-2, 7)]
    assert texts(svg.find("g[@class='x-axis']", SVG)) == [*steps, "a"]


def test_a_long_sweep_keeps_its_peaks_in_a_small_file():
    svg = plot(TWO, "--sweep=a=0:20000:200000", "--set=b=0", "--expval=Z0", "--memory-limit=1M")
    _, y = lines(svg)["expval(Z0)"]
    expect_close(np.abs(y), np.ones(1200), 5e-3)
    assert Path("plot.svg").stat().st_size < 30_000


def test_a_heat_map_is_light_where_the_value_is_high():
    for count, most in ((12, 12), (450, 200)):
        svg = plot(TWO, f"--sweep=a=0:3:{count}", "--sweep=b=2:0:7", "--expval=Z0 + 2*Z1")
        green = np.full((most, 7), np.nan)
        for path in svg.find("g[@class='cells']", SVG):
            for run in re.findall(r"M(\d+) (\d+)h(\d+)", path.get("d")):
                x, y, length = map(int, run)
                green[x : x + length, y] = int(path.get("fill")[3:5], 16)
        wanted = np.cos(np.linspace(0, 3, most))[:, None] + 2 * np.cos(np.linspace(0, 2, 7))
        rising = green.ravel()[np.argsort(wanted.ravel())]
        assert (rising[0], rising[-1]) == (1, 231)
        assert np.diff(rising).min() >= -3
        assert texts(svg.find("g[@class='colour-bar']", SVG))[-1] in ("3", "3.0")
        assert "highest 3 at a = 0, b = 0" in texts(svg)


def test_of_many_outcomes_those_that_peak_highest_are_drawn():
    circuit = write_circuit("input float a; qubit[4] q; ry(a) q;")
    assert "the 10 of 16 outcomes" in qrun(circuit, "--sweep=a=0:1:5", "--plot=plot.svg").said
    drawn = lines(ElementTree.parse("plot.svg").getroot())
    assert sorted(name.count("1") for name in drawn) == [0] + [1] * 4 + [2] * 5
    wide = write_circuit("input float a; qubit[18] q; ry(a) q;")
    expect_error("choose what to draw with", wide, "--sweep=a=0:1:999", "--plot=plot.svg")


def test_any_name_and_any_scale_make_a_valid_picture():
    circuit = write_circuit("input float θ; qubit q; ry(θ) q;", "<a&\"b'>\x01\udcff.qasm")
    Path("]]>&.txt").write_text("1e308 Z0")
    for sweep, observable in (("0:3", "]]>&.txt"), ("1:1", "0"), ("1e9:1000000000.001", "1e-200")):
        svg = plot(circuit, f"--sweep=θ={sweep}:3", "--expval", observable)
        assert svg.find("title", SVG).text == "<a&\"b'> ?.qasm"
        assert f"expval({observable})" in texts(svg)
        assert not re.search("nan|inf", Path("plot.svg").read_text())
        ticks = texts(svg.find("g[@class='x-axis']", SVG))
        assert len(set(ticks)) == len(ticks) > 2


def test_tables_are_axes_too():
    np.save("t.npy", [0.0, 1, 2])
    svg = plot(TWO, "--params=t.npy", "--params=t.npy", "--outcome=00")
    assert texts(svg.find("g[@class='y-axis']", SVG)) == ["1", "2", "3", "row of t.npy"]


def test_a_failed_run_replaces_neither_file():
    circuit = write_circuit("input float a; qubit q; ry(1 / a) q;")
    for name in ("plot.svg", "out.csv"):
        Path(name).write_text("old")
    expect_error("row 3", circuit, "--sweep=a=-1:1:5", "--plot=plot.svg", "-o", "out.csv")
    expect_error("No space", circuit, "--sweep=a=1:2:5", "--plot=/dev/full", "-o", "out.csv")
    expect_error("would go to the same file", circuit, "--sweep=a=1:2:5", "--plot=-")
    assert Path("plot.svg").read_text() == Path("out.csv").read_text() == "old"


run_tests(globals())
