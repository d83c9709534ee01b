"""Each op of the math and complex dialects, against NumPy in a wider type."""

import math

import numpy as np
from helpers import run_tests
from modules import ELEMENTS, Function, shaped

TINY = [1e-30, 1e-12, -1e-9, 1e-5]
UNIT = [*TINY, -0.999, -0.5, 0.3, 0.75, 0.999]
ANY = [*UNIT, -7.5, -2.5, 1.5, 2.5, 9.25]
POSITIVE = [abs(x) for x in ANY]


def each(function):
    return lambda values: np.array([function(float(x)) for x in values])


REAL = {
    "absf": (np.abs, ANY),
    "acos": (np.arccos, UNIT),
    "acosh": (np.arccosh, [1 + x for x in POSITIVE]),
    "asin": (np.arcsin, UNIT),
    "asinh": (np.arcsinh, ANY),
    "atan": (np.arctan, ANY),
    "atanh": (np.arctanh, UNIT),
    "cbrt": (np.cbrt, ANY),
    "ceil": (np.ceil, ANY),
    "cos": (np.cos, ANY),
    "cosh": (np.cosh, ANY),
    "erf": (each(math.erf), ANY),
    "erfc": (each(math.erfc), ANY),
    "exp": (np.exp, ANY),
    "exp2": (np.exp2, ANY),
    "expm1": (np.expm1, ANY),
    "floor": (np.floor, ANY),
    "log": (np.log, POSITIVE),
    "log10": (np.log10, POSITIVE),
    "log1p": (np.log1p, UNIT),
    "log2": (np.log2, POSITIVE),
    "round": (lambda x: np.trunc(x + np.copysign(0.5, x)), ANY),
    "roundeven": (np.rint, ANY),
    "rsqrt": (lambda x: 1 / np.sqrt(x), POSITIVE),
    "sin": (np.sin, ANY),
    "sinh": (np.sinh, ANY),
    "sqrt": (np.sqrt, POSITIVE),
    "tan": (np.tan, ANY),
    "tanh": (np.tanh, ANY),
    "trunc": (np.trunc, ANY),
    "atan2": (np.arctan2, ANY, ANY[::-1]),
    "copysign": (np.copysign, ANY, ANY[::-1]),
    "powf": (np.power, POSITIVE[4:], ANY[4:][::-1]),
    "fma": (lambda a, b, c: a * b + c, POSITIVE, POSITIVE[::-1], POSITIVE),
}

POINTS = [1e-9 + 2e-9j, 0.3 - 0.4j, -0.7 + 0.2j, -2.5 - 1.5j, 3 + 0j, 2j, 1e-3 - 6j, 12 + 0.5j]
WIDE = [*POINTS, 1e30 + 2e30j, 3e-30 - 1e-30j]
COMPLEX = {
    "abs": (np.abs, WIDE),
    "angle": (np.angle, WIDE),
    "conj": (np.conj, WIDE),
    "cos": (np.cos, POINTS),
    "exp": (np.exp, POINTS),
    "expm1": (np.expm1, POINTS),
    "log": (np.log, WIDE),
    "log1p": (lambda z: 2 * np.arctanh(z / (2 + z)), POINTS),
    "neg": (np.negative, WIDE),
    "rsqrt": (lambda z: 1 / np.sqrt(z), WIDE),
    "sign": (lambda z: z / np.abs(z), WIDE),
    "sin": (np.sin, POINTS),
    "sqrt": (np.sqrt, WIDE),
    "tan": (np.tan, POINTS),
    "tanh": (np.tanh, POINTS),
    "add": (np.add, WIDE, WIDE[::-1]),
    "sub": (np.subtract, WIDE, WIDE[::-1]),
    "mul": (np.multiply, POINTS, POINTS[::-1]),
    "div": (np.divide, WIDE, [z * (0.5 - 2j) for z in WIDE]),
    "pow": (np.power, POINTS[1:5], POINTS[1:5][::-1]),
}


def add_map(function, text, arrays, dtype):
    """A result whose elements are `text` of those of the arrays, which it calls %x0, %x1, ..."""
    types = [shaped("tensor", x.shape, x.dtype) for x in arrays]
    names = [function.argument(x, spelling) for x, spelling in zip(arrays, types, strict=True)]
    elements = [f"%x{i}: {ELEMENTS[x.dtype.name]}" for i, x in enumerate(arrays)]
    result, element = shaped("tensor", arrays[0].shape, dtype), ELEMENTS[np.dtype(dtype).name]
    empty = function.value(f"tensor.empty() : {result}")
    mapped = function.value(
        f"linalg.map ins({', '.join(names)} : {', '.join(types)}) outs({empty} : {result}) "
        f"({', '.join(elements)}, %out: {element}) {{ %y = {text} linalg.yield %y : {element} }}"
    )
    function.results.append((mapped, result))


def check(dialect, table, dtype, wider, units):
    function = Function()
    expected = {}
    for op, (reference, *lists) in table.items():
        arrays = [np.array(values, dtype) for values in lists]
        with np.errstate(divide="ignore"):
            exact = expected[op] = reference(*(x.astype(wider) for x in arrays))
        operands = ", ".join(f"%x{i}" for i in range(len(arrays)))
        own = dtype if exact.dtype.kind == "c" else arrays[0].real.dtype
        add_map(function, f"{dialect}.{op} {operands} : {ELEMENTS[dtype]}", arrays, own)
    limits = np.finfo(dtype)
    wrong = [
        (op, result, exact)
        for (op, exact), result in zip(expected.items(), function.call()[0], strict=True)
        if not np.allclose(result, exact, units * limits.eps, limits.smallest_subnormal)
    ]
    assert not wrong, (dtype, wrong)


def test_real_functions():
    for dtype in ("float64", "float32", "float16"):
        check("math", REAL, dtype, np.longdouble, 3)


def test_complex_functions():
    for dtype in ("complex128", "complex64"):
        check("complex", COMPLEX, dtype, np.clongdouble, 8)


def test_functions_of_integers():
    n, k = np.array([-7, -1, 0, 3, 64]), np.array([2, 3, 1, 5, 4])
    x = np.array([0.5, -1.5, np.inf, np.nan, 3])
    cases = [
        ("math.absi %x0 : i64", [n], abs(n)),
        ("math.ctlz %x0 : i64", [n], np.array([0, 0, 64, 62, 57])),
        ("math.cttz %x0 : i64", [n], np.array([0, 0, 64, 0, 6])),
        ("math.ctpop %x0 : i64", [n], np.array([62, 64, 0, 2, 1])),
        ("math.ipowi %x0, %x1 : i64", [n, k], n**k),
        ("math.fpowi %x0, %x1 : f64, i64", [x, k], x**k),
        ("math.isnan %x0 : f64", [x], np.isnan(x)),
        ("math.isinf %x0 : f64", [x], np.isinf(x)),
        ("math.isnormal %x0 : f64", [x * 2e-308], np.array([False, True, False, False, True])),
        ("math.isfinite %x0 : f64", [x], np.isfinite(x)),
        ("math.clampf %x0 to [%x1, %x2] : f64", [n / 2, -k / 1, k / 1], np.clip(n / 2, -k, k)),
        ("arith.floordivsi %x0, %x1 : i64", [n, k], n // k),
        ("arith.ceildivsi %x0, %x1 : i64", [n, k], -(-n // k)),
        ("arith.remf %x0, %x1 : f64", [n / 2, k / 1], np.fmod(n / 2, k)),
        ("arith.truncf %x0 : f64 to f16", [x], x.astype("float16")),
    ]
    function = Function()
    for text, arrays, expected in cases:
        add_map(function, text, arrays, expected.dtype)
    for (text, _, expected), result in zip(cases, function.call()[0], strict=True):
        np.testing.assert_array_equal(result, expected, text)


run_tests(globals())
