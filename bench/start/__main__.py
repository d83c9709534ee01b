"""The command line of ./dev bench --only start."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from bench.cases import parse_case
from bench.command import announcer, positive
from bench.engine import BUILD
from bench.machine import cpu_model
from bench.start import cache, embedded, first

_PEERS = [name for name in first.SCRIPTS if name not in first.OURS]
_PARTS = ["first", "embedded", "cache"]


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench --only start",
        description="Times whole processes: the first result beside the peers', an embedded "
        "program, and the cache. It fails if any result is wrong.",
    )
    add = parser.add_argument
    add("--tables", nargs="+", choices=_PARTS, default=_PARTS, help="default: all")
    add("--peers", nargs="*", choices=_PEERS, default=_PEERS, help="default: all")
    add("--rows", nargs="+", type=positive, default=[1, 1024], help="default: 1 1024")
    add("--repeats", type=positive, default=3, help="of a peer; default: %(default)s")
    return parser.parse_args()


def main() -> int:
    arguments, announce = _parse_arguments(), announcer()
    own, qibojit = Path(sys.executable), BUILD / "venv" / "qibojit" / "bin" / "python"
    names = ["Python package", *arguments.peers]
    pythons = {name: qibojit if name == "qibojit" else own for name in names}
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    print(f"{cpu_model()}, {cores} cores, load average {load:.1f} before the run\n")
    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder, repeats = Path(name), arguments.repeats
        try:
            for rows in arguments.rows if "first" in arguments.tables else []:
                case = parse_case(f"hea-12x{rows}")
                times = first.measure(case, pythons, repeats, folder, announce)
                print(first.report(case, times), end="\n\n", flush=True)
            if "embedded" in arguments.tables:
                print(embedded.report(7 * repeats, folder), end="\n\n", flush=True)
            if "cache" in arguments.tables:
                print(cache.report(3 * repeats, pythons.get("Catalyst"), folder))
        except (RuntimeError, ValueError) as error:
            print(f"bench: error: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
