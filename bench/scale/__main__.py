"""How time and memory grow with ten times the rows or the gates, and time with the threads.

It needs only NumPy, libqvmap and the adapter, so it runs where qvmap cannot be built. The kernels
are the first tier's.
"""

import argparse
import sys
from pathlib import Path

from bench.cases import select_cases
from bench.child import allowed_cores
from bench.command import positive, publish
from bench.engine import BUILD
from bench.gpu.library import ADAPTER
from bench.scale import growth, threads


def main() -> int:
    tables = {
        "threads": (threads.threads_table, threads.CASES),
        "growth": (growth.growth_table, growth.CASES),
    }
    parser = argparse.ArgumentParser(prog="./dev bench --only scale", description=__doc__)
    add, cores = parser.add_argument, len(allowed_cores())
    add("--tables", nargs="+", choices=list(tables), default=list(tables), help="default: both")
    add("--cases", nargs="+", metavar="CASE", help="FAMILY-QUBITSxROWS")
    add("--threads", type=positive, default=cores, help="the most; default: all")
    add("--repeats", type=positive, default=5, help="default: %(default)s")
    library = f"where libqvmap and {ADAPTER} are (default: build/runtime)"
    add("--library", type=Path, default=BUILD / "runtime", metavar="FOLDER", help=library)
    add("--out", type=Path, default=BUILD / "bench", metavar="FOLDER", help="for scale.md")
    arguments = parser.parse_args()
    if arguments.threads > cores:
        parser.error(f"--threads is above the {cores} cores that this process may use")
    if not (arguments.library / ADAPTER).exists():
        parser.error(f"{arguments.library} has no {ADAPTER}; build the target qvmap_gpu_adapter")
    settings = arguments.threads, arguments.library.resolve(), arguments.repeats
    try:
        sections = (
            measure(select_cases(arguments.cases or standard), *settings)
            for measure, standard in map(tables.__getitem__, arguments.tables)
        )
        publish(arguments.out, "scale", arguments.threads, sections)
    except (RuntimeError, ValueError) as error:
        sys.exit(f"bench: error: {error}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
