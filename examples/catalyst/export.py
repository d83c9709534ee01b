"""Exports the IR of a @qjit function, for qrun and qopt. It traces, and compiles nothing.

    python export.py FILE.py:FUNCTION [--arg X.npy]... -o PROGRAM.mlir

The arguments give the program its shapes and types; their values are not kept. Without any, the
function's annotations do.
"""

import argparse
import re
import runpy
import sys
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np

ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)\n", re.MULTILINE)
PART = re.compile(r'#loc\d*|"([^"]*)":(\d+):(\d+)')
# An op's or an argument's location: an alias, unknown, or a name with or without an alias in it.
USE = re.compile(r' loc\((?:(#loc\d*)|unknown|"(?:[^"\\]|\\.)*"(?:\((#loc\d*)\)|:[\d: to]+)?)\)')
# "<" and "-" start the names of text that is in no file.
LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<", "-")


def keep_own_lines(text: str) -> str:
    """Cuts each op's traceback down to its innermost frame outside the installed libraries.

    An op without such a frame gets no location, so that an error names its line of the IR.
    """
    frames: dict[str, str | None] = {}  # "" where the traceback has reached this file
    for alias, body in ALIAS.findall(text):
        frames[alias] = None
        for part in PART.finditer(body):
            if part[1] is None:
                frames[alias] = frames.get(part[0])
            elif part[1] == __file__:
                frames[alias] = ""
            elif not part[1].startswith(LIBRARIES):
                frames[alias] = f' loc("{part[1]}":{part[2]}:{int(part[3]) + 1})'
            if frames[alias] is not None:
                break
    return USE.sub(lambda use: frames.get(use[1] or use[2]) or "", ALIAS.sub("", text))


def export(qjit_function: Any, *example_args: Any) -> str:
    """Returns the function's IR in MLIR's generic form, traced for arguments like these."""
    traced = qjit_function.capture(example_args or qjit_function.user_sig or ())
    qjit_function.jaxpr = traced[0]
    qjit_function.workspace = qjit_function.workspace or qjit_function._get_workspace()
    module = qjit_function.generate_ir()
    if isinstance(module, tuple):  # Catalyst 0.8 adds the text, for which it needs the workspace
        module = module[0]
    text = module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    return keep_own_lines(text)


def main() -> None:
    parser = argparse.ArgumentParser(description="Exports the IR of a @qjit function.")
    parser.add_argument("function", metavar="FILE.py:FUNCTION")
    parser.add_argument(
        "--arg", action="append", default=[], metavar="X.npy", help="an example of an argument"
    )
    parser.add_argument("-o", dest="output", required=True, type=Path, metavar="PROGRAM.mlir")
    options = parser.parse_args()

    file, _, name = options.function.rpartition(":")
    for path in (file, *options.arg):
        if not Path(path).is_file():
            parser.error(f"no file '{path}'" if path else "name the function as FILE.py:FUNCTION")
    sys.path.insert(0, str(Path(file).parent))
    function = runpy.run_path(file).get(name)
    if not hasattr(function, "generate_ir"):
        parser.error(f"{file} has no @qjit function '{name}'")
    options.output.write_text(export(function, *map(np.load, options.arg)), encoding="utf-8")


if __name__ == "__main__":
    main()
