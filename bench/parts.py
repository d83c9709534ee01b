"""The command lines of the parts qrun, vmap and train."""

import argparse
import json
import sys
from dataclasses import asdict

from bench.command import add_common_options, announcer, positive, publish, write_whole
from bench.engine import Options
from bench.process import measure_process, process_tables
from bench.train.contenders import QUBITS, TRAINERS
from bench.train.experiments import measure_training
from bench.train.report import train_sections
from bench.vmap.experiments import measure_vmap
from bench.vmap.plot import draw
from bench.vmap.report import vmap_sections

_PARTS = {
    "qrun": "Measures the qrun process: its start-up, its compile time and its memory.",
    "vmap": "Times Catalyst's programs under each lowering, and draws vmap.png.",
    "train": "Times a mini-batch's values and gradients through PennyLane and the package.",
}


def _parse_arguments(part: str, words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"./dev bench --only {part}", description=_PARTS[part])
    add_common_options(parser)
    if part == "train":
        peers = [trainer.name for trainer in TRAINERS if trainer.is_peer]
        parser.add_argument("--peers", nargs="*", choices=peers, default=peers, help="default: all")
        parser.add_argument("--qubits", nargs="+", type=positive, default=QUBITS, metavar="N")
    arguments = parser.parse_args(words)
    if part == "train" and min(arguments.qubits) < 2:
        parser.error("--qubits must be 2 or more")
    return arguments


def main(part: str, *words: str) -> int:
    arguments, has_failed = _parse_arguments(part, list(words)), False
    options = Options(arguments.threads, arguments.isa, arguments.repeats, arguments.call_seconds)
    arguments.out.mkdir(parents=True, exist_ok=True)
    if part == "qrun":
        process = measure_process(options)
        record, sections = asdict(process), [process_tables(process)]
    elif part == "vmap":
        vmap = measure_vmap(options, announcer())
        draw(vmap, arguments.out / "vmap.png")
        record, sections = asdict(vmap), vmap_sections(vmap)
    else:
        train = measure_training(arguments.qubits, arguments.peers, options, announcer())
        versions = (timing.setup.version for size in train for timing in size.warm.timings.values())
        record, sections = {"sizes": list(map(asdict, train))}, train_sections(train)
        sections.append("; ".join(dict.fromkeys(versions)))
        has_failed = any(size.warm.failures for size in train)
    write_whole(arguments.out / f"{part}.json", json.dumps(record, indent=1) + "\n")
    publish(arguments.out, part, options.threads, sections)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
