"""Qulacs, with its core compiled for this CPU as its makers advise: its wheel has no AVX.

Its own build would download Eigen and pybind11. This takes the installed ones, with its options.
"""

import sys
import sysconfig
from importlib import import_module
from types import ModuleType

import pybind11

from bench.engines.source import Source
from bench.machine import cpu_field

_SOURCE = Source("qulacs")
# A unit for each, since reading Eigen again for every file would take most of the time.
_UNITS = [["src/csim/*.cpp"], ["src/cppsim/*.cpp", "src/vqcsim/*.cpp"], ["python/*.cpp"]]


def import_qulacs() -> ModuleType:
    options = ["-std=c++14", "-march=native", "-fvisibility=hidden", "-DNDEBUG", "-DEIGEN_NO_DEBUG"]
    if "avx2" in cpu_field("flags").split():
        options += ["-mfpmath=both", "-D_USE_SIMD"]
    folders = [_SOURCE.root / "src", pybind11.get_include(), sysconfig.get_path("include")]
    folders += ["/usr/include/eigen3", "/usr/local/include/eigen3"]
    options += [f"-isystem{folder}" for folder in folders]
    units = [
        "".join(f'#include "{file}"\n' for pattern in unit for file in _SOURCE.files(pattern))
        for unit in _UNITS
    ]
    sys.path.insert(0, str(_SOURCE.library("qulacs_core", options, units).parent))
    return import_module("qulacs")
