"""The comparison as one picture: how many times as long each peer takes as qvmap."""

from collections.abc import Sequence
from pathlib import Path

from bench.contenders import OURS, PEERS
from bench.goals import Entry

_COLOURS = ["#000000", "#0072b2", "#009e73", "#56b4e9", "#e69f00", "#d55e00", "#cc79a7"]
_MARKERS = "xosD^vP"


def draw(entries: Sequence[Entry], title: str, path: Path) -> bool:
    """False, and no file, if no peer has a time."""
    ours = {contender.precision: contender.name for contender in OURS}
    points = {
        peer: [
            (place, ratio)
            for place, entry in enumerate(entries)
            if (ratio := entry.result.ratio(ours[peer.precision], peer.name))
        ]
        for peer in PEERS
    }
    if not any(points.values()):
        return False
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(7, 2 + 0.22 * len(entries)), 5), layout="constrained")
    axes = figure.subplots()
    for (peer, own), colour, marker in zip(points.items(), _COLOURS, _MARKERS, strict=True):
        if own:
            label = f"{peer.name}, {peer.precision}"
            axes.scatter(*zip(*own, strict=True), s=22, color=colour, marker=marker, label=label)
    axes.axhline(1, color="#555555", linewidth=1)
    axes.set(title=title, yscale="log", ylabel="the peer's warm time ÷ qvmap's")
    axes.yaxis.set_major_formatter("{x:,g}")
    names = [entry.shape.name.removeprefix("qasmbench-") for entry in entries]
    axes.set_xticks(range(len(names)), names, rotation=60, ha="right", rotation_mode="anchor")
    axes.tick_params(axis="x", labelsize=8)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=100)
    return True
