"""Times qvmap's samplers, and on the CPU the peers' too."""

import argparse
import subprocess
import sys

from bench.command import positive
from bench.engine import BUILD


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --only shots", description=__doc__)
    parser.add_argument("device", nargs="?", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("factor", nargs="?", type=positive, default=1, help="times the rows")
    arguments = parser.parse_args()
    command = [str(BUILD / "bin" / "qvmap-bench-shots"), arguments.device, str(arguments.factor)]
    if subprocess.run(command, check=False).returncode:
        return 1
    if arguments.device == "cpu":
        from bench.shots import peers  # seconds of imports

        print()
        peers.print_times()
    return 0


if __name__ == "__main__":
    sys.exit(main())
