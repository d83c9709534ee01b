"""Checks which loops let --qv-bufferize drop the fill before them."""

import re

from run_scatters import pipe

MATRIX = "tensor<4x4xf64>"


def row(tensor, at, result="%next", size=4, stride=1):
    part, vector = f"{result}_part", f"tensor<{size}xf64>"
    return f"""{part} = tensor.extract_slice %u[0] [{size}] [1] : tensor<4xf64> to {vector}
        {result} = tensor.insert_slice {part} into {tensor}[{at}, 0] [1, {size}] [1, {stride}]
        : {vector} into {MATRIX}"""


def loop(body, start="%zeros", bounds="%c0 to %c4 step %c1", names=("%all", "%i", "%t", "%next")):
    result, counter, carried, yielded = names
    return f"""{result} = scf.for {counter} = {bounds} iter_args({carried} = {start}) -> {MATRIX} {{
        {body}
        scf.yield {yielded} : {MATRIX} }}"""


def elements(at, bounds="%c0 to %c4 step %c1"):
    body = f"%set = tensor.insert %v into %s[{at}] : {MATRIX}"
    return loop(loop(body, "%t", bounds, ("%next", "%j", "%s", "%set")))


def guarded(otherwise):
    return loop(f"""%next = scf.if %flag -> {MATRIX} {{
        {row("%t", "%i", "%a")}
        scf.yield %a : {MATRIX} }} else {{ {otherwise} : {MATRIX} }}""")


def cast(narrow):
    return loop(f"""%wide = arith.index_cast %i : index to i64
        %narrow = arith.trunci %wide : i64 to {narrow}
        %at = arith.index_cast %narrow : {narrow} to index
        {row("%t", "%at")}""")


def reading(tensor, at):
    return f"""%read = tensor.extract {tensor}[{at}, %c0] : {MATRIX}
        func.call @use(%read) : (f64) -> ()"""


DROPPED = {
    "rows": loop(row("%t", "%i")),
    "columns": loop(
        f"%next = tensor.insert_slice %u into %t[0, %i] [4, 1] [1, 1] : tensor<4xf64> into {MATRIX}"
    ),
    "pairs_of_rows": loop(
        f"%next = tensor.insert_slice %w into %t[%i, 0] [2, 4] [1, 1] "
        f": tensor<2x4xf64> into {MATRIX}",
        bounds="%c0 to %c4 step %c2",
    ),
    "nested": elements("%j, %i"),
    "peeled": row("%zeros", 0, "%first")
    + "\n"
    + loop(row("%t", "%i"), "%first", "%c1 to %c4 step %c1"),
    "both_branches": guarded(row("%t", "%i", "%b") + "\nscf.yield %b"),
    "counter_through_i32": cast("i32"),
    "reads_what_it_wrote": loop(row("%t", "%i") + "\n" + reading("%next", "%i")),
}
KEPT = {
    "starts_late": loop(row("%t", "%i"), bounds="%c1 to %c4 step %c1"),
    "stops_early": loop(row("%t", "%i"), bounds="%c0 to %c2 step %c1"),
    "unknown_end": loop(row("%t", "%i"), bounds="%c0 to %n step %c1"),
    "skips_rows": loop(row("%t", "%i"), bounds="%c0 to %c4 step %c2"),
    "short_rows": loop(row("%t", "%i", size=3)),
    "strided_rows": loop(row("%t", "%i", size=2, stride=2)),
    "same_row": loop(row("%t", "%n")),
    "diagonal": elements("%i, %i"),
    "triangle": elements("%i, %j", "%c0 to %i step %c1"),
    "one_branch": guarded("scf.yield %t"),
    "counter_through_i2": cast("i2"),
    "reads_first": loop(reading("%t", "%i") + "\n" + row("%t", "%i")),
    "reads_another_row": loop(row("%t", "%i") + "\n" + reading("%next", "%n")),
}

source = "func.func private @use(f64)\n"
for name, body in (DROPPED | KEPT).items():
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4))
    source += f"""func.func @{name}(%u: tensor<4xf64>, %w: tensor<2x4xf64>, %v: f64, %n: index,
        %flag: i1) -> {MATRIX} {{
        {constants}
        %zeros = arith.constant dense<0.0> : {MATRIX}
        {body}
        return %all : {MATRIX} }}\n"""
functions = pipe(source, "qopt", "--qv-bufferize").split("func.func @")[1:]
filled = {re.match(r"\w+", function)[0] for function in functions if "linalg.fill" in function}
assert len(functions) == len(DROPPED | KEPT)
assert filled == set(KEPT), filled ^ set(KEPT)
