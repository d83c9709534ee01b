"""Compiles the adapter against qsim's headers, once for each instruction set."""

from pathlib import Path

from bench.engines.source import Source
from bench.machine import cpu_field

_ADAPTER = Path(__file__).with_name("qsim_adapter.cc")

# Best first: each instruction set, the CPU flag that it needs, and its compiler options.
_INSTRUCTION_SETS = {
    "avx512": ("avx512f", ["-march=native"]),
    "avx2": ("avx2", ["-march=native", "-mno-avx512f"]),
    "portable": (None, []),
}

_SOURCE = Source("qsim")
VERSION = _SOURCE.version


def usable_instruction_sets() -> list[str]:
    """The vector instruction sets of this CPU, or else the portable one."""
    flags = cpu_field("flags").split()
    return [name for name, (flag, _) in _INSTRUCTION_SETS.items() if flag in flags] or ["portable"]


def build_adapter(instruction_set: str) -> Path:
    options = ["-std=c++17", f"-isystem{_SOURCE.root}/lib", *_INSTRUCTION_SETS[instruction_set][1]]
    return _SOURCE.library(instruction_set, options, [_ADAPTER.read_text()])
