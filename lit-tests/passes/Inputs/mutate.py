"""Damages valid programs at random. qopt must accept each or report an error, and never crash.

Usage: mutate.py SEED COUNT FILE...     COUNT programs go to each list of passes.
"""

import pathlib
import random
import re
import subprocess
import sys

PASSES = [
    "--qv-scatter-to-slice",
    "--qv-unpeel",
    "--qv-differentiate",
    "--qv-batch",
    "--qv-simplify",
    "--qv-bufferize",
    "--qv-lower-vmap",
]
SEPARATOR = "// -----\n"
NUMBERS = [0, 1, 2, -1, 65, 2**32, 2**63 - 1, -(2**63)]
EXTENTS = ["", "?x", "0x", "1x", "2x2x", f"{2**62}x"]
ELEMENTS = ["i0", "i1", "ui8", "si32", "i128", "index", "f32", "complex<f32>", "vector<2xf32>"]
ATTRIBUTE = r"(?<=\w = )(array<[^>]*>|\[[^\]]*\]|-?\d+( : i\d+)?(?=[,}])|#\w+<[^>]*>)"
OPERANDS = r'"\((%\w+)(, [^)]*)?\)(.*)\s+: \((tensor<[^ ]*>)(, [^)]*)?\)\s+->'


def programs(path):
    """Each public function, with the others that it names."""
    for part in path.read_text().split(SEPARATOR):
        part = re.sub(r"//.*", "", part)
        head, *functions = re.split(r"(?m)^(?=func\.func )", part)
        by_name = {re.search(r"@\w+", function)[0]: function for function in functions}
        for name, function in by_name.items():
            if function.startswith("func.func private"):
                continue
            names = [name]
            for used in names:
                found = dict.fromkeys(re.findall(r"@\w+", by_name[used]))
                names += [other for other in found if other in by_name and other not in names]
            yield head + "".join(by_name[used] for used in names)


def replace_one(rng, text, pattern, choices):
    """`choices` takes a match. What the pattern matches elsewhere is a choice too."""
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    match = rng.choice(matches)
    new = rng.choice([rng.choice(matches)[0], *choices(match)])
    return text[: match.start()] + str(new) + text[match.end() :]


def retype(rng, text):
    """Everywhere, or else the parser alone would see the damage."""
    old = rng.choice(re.findall(r"tensor<[^<>]*>", text) or ["f64"])
    extent = re.sub(r"\d+x", rng.choice(EXTENTS), old, count=1)
    element = re.sub(r"[a-wyz]+\d*>$", rng.choice(ELEMENTS) + ">", old)
    return text.replace(old, rng.choice([extent, extent, element, element, "f64", "tensor<*xf64>"]))


def other_operands(match):
    first, rest, middle, type_, types = match.groups("")
    lists = [("", ""), (first, type_), (f"{first}, {first}{rest}", f"{type_}, {type_}{types}")]
    return [f'"({values}){middle} : ({types}) ->' for values, types in lists]


def mutate(rng, text, op_names):
    if rng.random() < 0.3:
        return retype(rng, text)
    pattern, choices = rng.choice(
        [
            (r"(?<=[\[ <])-?\d+(?=[\],> ])", lambda _: NUMBERS),
            (r'"\w+\.\w+"(?=\()', lambda _: op_names),
            (ATTRIBUTE, lambda _: ["unit", '"x"', "[]", "array<i64>", "1.0"]),
            (r'(?m)^ *("|scf.yield|return)[^\n{]*\n', lambda line: ["", line[0] * 2]),
            (r"%\w+(?=[,)\]])", lambda _: []),
            (r"@\w+", lambda _: []),
            (OPERANDS, other_operands),
        ]
    )
    return replace_one(rng, text, pattern, choices)


def run(flag, texts):
    command = ["qopt", "--from=catalyst", "--split-input-file", flag]
    text = SEPARATOR.join(texts)
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)


def main(seed, count, paths):
    rng = random.Random(seed)
    by_file = [list(programs(pathlib.Path(path))) for path in paths]
    op_names = sorted(set(re.findall(r'"\w+\.\w+"(?=\()', str(by_file))))
    for flag in PASSES:
        texts = []
        while len(texts) < count:
            text = rng.choice(rng.choice(by_file))
            damaged = mutate(rng, text, op_names)
            if damaged != text:
                texts.append(mutate(rng, damaged, op_names) if rng.random() < 0.3 else damaged)
        done = run(flag, texts)
        if done.returncode != 1:
            culprit = next((x for x in texts if run(flag, [x]).returncode not in (0, 1)), "")
            sys.exit(f"qopt {flag} ended with {done.returncode} on\n{culprit}")
        refused = [part.strip() for part in done.stdout.split(SEPARATOR)].count("")
        assert 0 < refused < count, f"{flag} refused {refused} of {count}"
        assert done.stderr.count("error: ") >= refused, f"{flag} refused a program in silence"


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
