"""What the benchmarks' command lines share."""

import argparse
import sys
import time
from collections.abc import Callable


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def announcer() -> Callable[[str], None]:
    """Names each step on stderr, with the seconds since this call."""
    start = time.monotonic()

    def announce(step: str) -> None:
        print(f"bench: {time.monotonic() - start:4.0f} s  {step}", file=sys.stderr)

    return announce
