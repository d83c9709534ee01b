"""What a test may use.

Commands: qopt, qrun, FileCheck, not, count, split-file and mlir-opt, on PATH, through bash.
Substitutions: %python, %root (the checkout), %build, and %shared (the folder beside the checkout);
%cc and %libqvmap compile and link a user's C program.
Features: `shared` if that folder exists, `sanitize` in a build with sanitizers, `avx2` on a
processor that has it.
Folders named Inputs hold no tests.
"""

import os
import shlex

import lit.formats

config.name = "qvmap"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".qasm", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.qvmap_source, "lit-tests")
config.test_exec_root = os.path.join(config.qvmap_build, "lit-tests")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.qvmap_build, "bin"),
        os.path.join(config.llvm_root, "bin"),
        config.environment["PATH"],
    ]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# No test may depend on an earlier run. Those of the cache turn it on, in folders of their own.
config.environment["QVMAP_NO_CACHE"] = "1"
# A sanitizer's default status is 1, which `not` would take for a clean refusal.
for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
    config.environment[name] = "abort_on_error=1:" + os.environ.get(name, "")

shared = os.path.join(os.path.dirname(config.qvmap_source), "shared")
if os.path.isdir(shared):
    config.available_features.add("shared")
if config.sanitize:
    config.available_features.add("sanitize")
with open("/proc/cpuinfo") as processors:
    if "avx2" in processors.read().split():
        config.available_features.add("avx2")

headers = os.path.join(config.qvmap_source, "runtime", "include")
library = os.path.join(config.qvmap_build, "runtime", "libqvmap.a")
config.substitutions += [
    ("%cc", f"clang -Wall -Wextra -Wpedantic -Werror -I {shlex.quote(headers)}"),
    ("%libqvmap", f"{shlex.quote(library)} -lm -pthread -fuse-ld=lld"),
    ("%python", shlex.quote(config.python)),
    ("%root", shlex.quote(config.qvmap_source)),
    ("%build", shlex.quote(config.qvmap_build)),
    ("%shared", shlex.quote(shared)),
]
