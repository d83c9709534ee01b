"""Fetches qsim's headers and compiles the adapter against them, once for each instruction set."""

import hashlib
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from bench.engine import BUILD
from bench.machine import cpu_field

_PIN = Path(__file__).with_name("qsim-source.txt")
_ADAPTER = Path(__file__).with_name("qsim_adapter.cc")

# Best first: each instruction set, the CPU flag that it needs, and its compiler options.
_INSTRUCTION_SETS = {
    "avx512": ("avx512f", ["-march=native"]),
    "avx2": ("avx2", ["-march=native", "-mno-avx512f"]),
    "portable": (None, []),
}

VERSION = _PIN.read_text().split("==")[1].split()[0]
_FOLDER = BUILD / "peers" / f"qsim-{VERSION}"


def usable_instruction_sets() -> list[str]:
    """The vector instruction sets of this CPU, or else the portable one."""
    flags = cpu_field("flags").split()
    return [name for name, (flag, _) in _INSTRUCTION_SETS.items() if flag in flags] or ["portable"]


def _headers() -> Path:
    headers = _FOLDER / "include"
    if not headers.exists():
        _FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_FOLDER) as scratch:
            pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
            download = ["download", "--no-deps", "--no-binary=qsimcirq", "--dest", scratch]
            subprocess.run([*pip, *download, "-r", _PIN], stdout=sys.stderr, check=True)
            unpacked = Path(scratch, "include")
            unpacked.mkdir()
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                for member in archive:
                    if Path(member.name).match("lib/*.h") and (file := archive.extractfile(member)):
                        (unpacked / Path(member.name).name).write_bytes(file.read())
            unpacked.rename(headers)
    return headers


def build_adapter(instruction_set: str) -> Path:
    command = ["g++", "-std=c++17", "-O3", "-fopenmp", "-shared", "-fPIC"]
    command += _INSTRUCTION_SETS[instruction_set][1]
    # -march=native ties the library to this CPU, and a build folder can outlive the machine.
    recipe = f"{command}{cpu_field('model name')}{cpu_field('flags')}{_ADAPTER.read_text()}"
    library = _FOLDER / f"{instruction_set}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}.so"
    if not library.exists():
        print(f"bench: compiling qsim {VERSION} for {instruction_set}", file=sys.stderr)
        partial = library.with_suffix(".partial")
        subprocess.run([*command, "-isystem", _headers(), _ADAPTER, "-o", partial], check=True)
        partial.rename(library)
    return library
