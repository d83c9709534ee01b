"""What the benchmarks' command lines share."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.engine import BUILD, Options
from bench.machine import cpu_model


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def positive_real(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not positive")
    return float(text)


def add_common_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--isa", choices=["avx512", "avx2", "portable"], help="hold qvmap and qsim to this")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: all")
    add("--repeats", type=positive, default=Options.repeats, help="default: %(default)s")
    fewer = "time a slower peer on fewer rows; inf never does (default: %(default)s)"
    add("--call-seconds", type=positive_real, default=Options.call_seconds, metavar="S", help=fewer)
    add("--out", type=Path, default=BUILD / "bench", metavar="FOLDER", help="default: build/bench")


def write_whole(path: Path, text: str) -> None:
    """An interrupted run leaves the old file or the new one."""
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    partial.write_text(text)
    partial.replace(path)


def publish(folder: Path, name: str, threads: int, sections: Iterable[str]) -> None:
    """Prints each section as it comes, and keeps them in NAME.md."""
    folder.mkdir(parents=True, exist_ok=True)
    text = f"{cpu_model()}, {threads} threads, load average {os.getloadavg()[0]:.1f}\n"
    print(text, end="", flush=True)
    for section in sections:
        print(f"\n{section}", flush=True)
        text += f"\n{section}\n"
        write_whole(folder / f"{name}.md", text)


def announcer() -> Callable[[str], None]:
    """Names each step on stderr, with the seconds since this call."""
    start = time.monotonic()

    def announce(step: str) -> None:
        print(f"bench: {time.monotonic() - start:4.0f} s  {step}", file=sys.stderr)

    return announce
