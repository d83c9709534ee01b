"""Products of matrices and vectors against NumPy's, in each layout."""

import itertools

import numpy as np
from helpers import run_tests
from modules import Function, random, shaped

TYPES = ["float64", "float32", "complex128", "complex64"]
PRODUCTS = {
    "matmul": "mk,kn->mn",
    "batch_matmul": "bmk,bkn->bmn",
    "matvec": "mk,k->m",
    "batch_matvec": "bmk,bk->bm",
    "vecmat": "k,kn->n",
    "batch_vecmat": "bk,bkn->bn",
    "dot": "k,k->",
}


def operand(function, array, layout, dynamic):
    """Passes the array so that a view of the argument equals it. Returns both with their types."""
    rank, dtype = array.ndim, array.dtype
    stored, select = array, ...
    if layout == "transposed" and rank > 1:
        stored, select = np.ascontiguousarray(array.swapaxes(-1, -2)), None
    elif layout in ("padded", "stepped") and rank:
        step = 2 if layout == "stepped" else 1
        stored = np.zeros([step * extent + 3 for extent in array.shape], dtype)
        select = tuple(slice(1, 1 + step * extent, step) for extent in array.shape)
        stored[select] = array

    def view(whole):
        return whole.swapaxes(-1, -2) if select is None else whole[select]

    whole_type = shaped("memref", stored.shape, dtype)
    whole = function.argument(stored, whole_type)
    strides = [stride // dtype.itemsize for stride in view(stored).strides]
    offset = (view(stored).ctypes.data - stored.ctypes.data) // dtype.itemsize
    layout = f", strided<{strides}, offset: {offset}>"
    spelling = shaped("memref", array.shape, dtype, layout)
    name = function.value(
        f"memref.reinterpret_cast {whole} to offset: [{offset}], sizes: {list(array.shape)}, "
        f"strides: {strides} : {whole_type} to {spelling}"
    )
    if dynamic:
        static, spelling = spelling, shaped("memref", "?" * rank, dtype, layout)
        name = function.value(f"memref.cast {name} : {static} to {spelling}")
    return (name, spelling), (whole, whole_type), view


def check(cases, dynamic=False):
    generator = np.random.default_rng(1)
    function = Function()
    expected = []
    for op, dtype, extents, layouts, *maps in cases:
        formula = maps[0] if maps else PRODUCTS[op]
        axes = formula.replace("->", ",").split(",")
        arrays = [random(generator, [extents[axis] for axis in own], dtype) for own in axes]
        a, b, c = (
            operand(function, x, how, dynamic) for x, how in zip(arrays, layouts, strict=True)
        )
        loops = ", ".join(axis for axis in "bmnk" if axis in formula)
        written = ", ".join(f"affine_map<({loops}) -> ({', '.join(own)})>" for own in axes)
        function.lines.append(
            f"linalg.{op} {f'indexing_maps = [{written}]' if maps else ''} "
            f"ins({a[0][0]}, {b[0][0]} : {a[0][1]}, {b[0][1]}) outs({c[0][0]} : {c[0][1]})"
        )
        function.results.append(c[1])
        expected.append((c[2], arrays[2] + np.einsum(formula, *arrays[:2])))
    results, _ = function.call()
    for case, result, (view, product) in zip(cases, results, expected, strict=True):
        tolerance = 200 * np.finfo(product.dtype).eps
        np.testing.assert_allclose(view(result), product, tolerance, tolerance, err_msg=str(case))


LARGE = {"b": 2, "m": 23, "n": 31, "k": 37}
LAYOUTS = ["plain", "transposed", "padded", "stepped"]


def test_every_product_of_every_type():
    kinds = itertools.product(PRODUCTS, TYPES, LAYOUTS)
    check([(op, dtype, LARGE, [layout] * 3) for op, dtype, layout in kinds], dynamic=True)


def test_every_mix_of_layouts():
    check([("matmul", "float64", LARGE, mix) for mix in itertools.product(LAYOUTS, repeat=3)])


def test_extents_of_one_and_none():
    shapes = [dict(zip("mnk", sizes, strict=True)) for sizes in itertools.product([1, 3], repeat=3)]
    cases = [("matmul", "complex128", s, [how] * 3) for s in shapes for how in LAYOUTS]
    empty = [{"m": 2, "n": 3, "k": 0}, {"m": 0, "n": 3, "k": 2}]
    check(cases + [("matmul", "float64", s, ["padded"] * 3) for s in empty], dynamic=True)


def test_indexing_maps_that_transpose_or_share():
    plain = ["plain"] * 3
    check(
        [("matmul", "float64", LARGE, plain, f) for f in ("km,kn->mn", "mk,nk->mn", "km,nk->mn")]
        + [("batch_matmul", "complex64", LARGE, plain, f) for f in ("bkm,bnk->bmn", "mk,bkn->bmn")]
    )


def test_small_products_are_loops():
    small = {"b": 2, "m": 3, "n": 4, "k": 5}
    check([(op, dtype, small, ["plain"] * 3) for op in PRODUCTS for dtype in TYPES[::3]])


run_tests(globals())
