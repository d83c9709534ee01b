"""Lists the C library's and the tools' public surface, a fact a line: surface.py CHECKOUT BUILD"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT, BUILD = map(Path, sys.argv[1:])
HEADERS = ROOT / "runtime" / "include"
CLANG = ["clang", "-xc", "-std=c17", f"-I{HEADERS}", "-include", "qvmap/qvmap.h", "-"]
# Only the library makes these, so they may grow at their ends.
OPEN_STRUCTS = {"qv_gate_info", "qv_kernel_order"}
# Later releases may raise these.
OPEN_NUMBERS = re.compile(r"QV_\w+_(COUNT|FORMAT_VERSION)|QV_MATRIX_MAX_TARGETS")


def output(*command, given=""):
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def evaluate(expressions):
    """The values of C's constant expressions."""
    source = "".join(f"unsigned long n{i} = {text};" for i, text in enumerate(expressions))
    return re.findall(
        r"@n\d+ = .* i64 (-?\d+)", output(*CLANG, "-S", "-emit-llvm", "-o-", given=source)
    )


def declarations():
    """Each is a line, and an expression whose value ends it, or None."""
    dump = output(*CLANG, "-fsyntax-only", "-Xclang=-ast-dump=json", "-Xclang=-ast-dump-filter=qv_")
    for text in re.findall(r"^\{$.*?^\}$", dump, re.MULTILINE | re.DOTALL):
        node = json.loads(text)
        kind, name, parts = node["kind"], node["name"], node.get("inner", [])
        if kind in ("FunctionDecl", "TypedefDecl"):
            yield f"{kind[:-4].lower()} {name}: {node['type']['qualType']}", None
        for part in parts:
            if part["kind"] == "EnumConstantDecl":
                member = part["name"]
                yield f"enum {name} {member}", None if OPEN_NUMBERS.fullmatch(member) else member
            elif part["kind"] == "FieldDecl" and part["name"] != "reserved":
                line = f"field {name}.{part['name']}: {part['type']['qualType']} at"
                yield line, f"offsetof({name}, {part['name']})"
        if node.get("completeDefinition") and kind == "RecordDecl" and name not in OPEN_STRUCTS:
            yield f"size {name}", f"sizeof({name})"
    for name, value in re.findall(r"#define (QV_\w+) (.*)", output(*CLANG, "-E", "-dM")):
        is_fixed = value.isdigit() and not OPEN_NUMBERS.fullmatch(name)
        yield f"macro {name}", name if is_fixed else None


def library():
    found = list(declarations())
    values = iter(evaluate(expression for _, expression in found if expression))
    yield from (f"{line} {next(values)}" if expression else line for line, expression in found)
    yield from (f"header qvmap/{path.name}" for path in (HEADERS / "qvmap").iterdir())
    shared = BUILD / "runtime" / "libqvmap.so"
    symbols = output("llvm-nm", "--dynamic", "--defined-only", "--just-symbol-name", shared)
    yield from (f"export {name}" for name in symbols.split())
    yield "soname " + re.search(r"SONAME +(\S+)", output("llvm-objdump", "-p", shared))[1]


def flags(tool):
    """Those of its help that it takes, and each with the words that it chooses among."""
    pattern = r"(?<![\w-])(--?[a-z][a-z-]*)(?:(?:\[?=| )([a-z0-9]+(?:\|[a-z0-9]+)+)(?![\w:|]))?"
    words = set()
    for flag, choices in re.findall(pattern, output(tool, "--help")):
        words |= {flag, *(f"{flag}={choice}" for choice in choices.split("|") if choice)}
    for word in words:
        # The last word ends the tool before it does any work.
        said = subprocess.run(
            [tool, word, "--none", "--none"], capture_output=True, text=True
        ).stderr
        if f"'{word.partition('=')[0]}'" not in said and f"'{word.partition('=')[2]}'" not in said:
            yield f"{tool} {word}"


def variables():
    """From the sources, since a build without CUDA or MPI reads fewer."""
    for path in [*ROOT.glob("runtime/src/**/*.c"), *ROOT.glob("tools/**/*.c")]:
        if "tests" not in path.relative_to(ROOT).parts:
            names = re.findall(rb'"(QVMAP_[A-Z_]+)"', path.read_bytes())
            yield from (f"variable {name.decode()}" for name in names)


print(*sorted({*library(), *flags("qrun"), *flags("qopt"), *variables()}), sep="\n")
