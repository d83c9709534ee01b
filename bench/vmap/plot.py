"""The two series as one picture: run time above, compile time below."""

from pathlib import Path

from bench.vmap.experiments import CATALYST, LOWERINGS, VmapResult

_COLOURS = ["#d55e00", "#e69f00", "#009e73", "#0072b2", "#555555"]


def draw(result: VmapResult, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 7), layout="constrained")
    grid = figure.subplots(2, 2, sharex="col", sharey="row", height_ratios=[3, 2])
    series = [("One row", "wires", result.by_wires), ("15 wires", "rows", result.by_rows)]
    for (runs, compiles), (title, axis, points) in zip(grid.T, series, strict=True):
        for name, colour in zip([*LOWERINGS, CATALYST], _COLOURS, strict=True):
            timed = [point for point in points if name in point.times]
            sizes = [getattr(point.program, axis) for point in timed]
            style = {"color": colour, "marker": ".", "linestyle": "--" if name == CATALYST else "-"}
            runs.plot(sizes, [point.times[name].run.median for point in timed], label=name, **style)
            compiles.plot(sizes, [point.times[name].compile for point in timed], **style)
        runs.set(title=title, yscale="log")
        compiles.set(xlabel=axis, yscale="log")
    grid[0, 0].set_ylabel("warm run (s)")
    grid[1, 0].set_ylabel("compile (s)")
    grid[1, 1].set_xscale("log", base=2)
    grid[1, 1].xaxis.set_major_formatter("{x:g}")
    grid[0, 0].legend()
    for axes in grid.flat:
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=90)
