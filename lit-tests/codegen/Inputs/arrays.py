"""Arrays of every type and layout on their way through a function."""

import numpy as np
from helpers import run_tests
from modules import ELEMENTS, Function, random, shaped


def needs_machine_code(function):
    one = function.argument(np.array(1.0), "f64")
    function.results.append((function.value(f"math.sin {one} : f64"), "f64"))


def in_both_ways(function, expected):
    for has_machine_code in (False, True):
        if has_machine_code:
            needs_machine_code(function)
        results, profile = function.call()
        assert profile["machine_code"] == has_machine_code
        for result, array in zip(results[: len(expected)], expected, strict=True):
            assert result.dtype == array.dtype
            np.testing.assert_array_equal(result, array)


def test_every_type_comes_back():
    generator = np.random.default_rng(2)
    for kind in ("tensor", "memref"):
        function = Function()
        for dtype, element in ELEMENTS.items():
            # The direct way holds no scalar of 16 bytes.
            scalar = shaped(kind, "", dtype) if dtype == "complex128" else element
            spellings = [shaped(kind, "?3", dtype), shaped(kind, "?", dtype), scalar]
            for shape, spelling in zip([(2, 3), (0,), ()], spellings, strict=True):
                name = function.argument(random(generator, shape, dtype), spelling)
                function.results.append((name, spelling))
        in_both_ways(function, list(function.arguments))


def random_window(generator, function, shape, dtype):
    """An argument, and a view of it with this shape, random steps and a random order of axes."""
    order = generator.permutation(len(shape))
    sizes = [shape[axis] for axis in np.argsort(order)]
    steps = [int(generator.choice([1, 1, 2])) for _ in shape]
    starts = [int(generator.choice([0, 0, 1])) for _ in shape]
    array = random(
        generator, [a + b * c for a, b, c in zip(starts, steps, sizes, strict=True)], dtype
    )
    select = tuple(slice(a, None, b) for a, b in zip(starts, steps, strict=True))

    def spell(view):
        strides = [stride // array.itemsize for stride in view.strides]
        offset = (view.ctypes.data - array.ctypes.data) // array.itemsize
        return shaped("memref", view.shape, dtype, f", strided<{strides}, offset: {offset}>")

    whole_type = shaped("memref", array.shape, dtype)
    whole = function.argument(array, whole_type)
    cut = function.value(
        f"memref.subview {whole}{starts} {sizes} {steps} : {whole_type} to {spell(array[select])}"
    )
    before, after = (", ".join(f"d{i}" for i in axes) for axes in (range(len(shape)), order))
    spelling = spell(array[select].transpose(order))
    view = function.value(
        f"memref.transpose {cut} ({before}) -> ({after}) : {spell(array[select])} to {spelling}"
    )
    return array, lambda x: x[select].transpose(order), (whole, whole_type), (view, spelling)


def test_copies_between_any_layouts():
    generator = np.random.default_rng(3)
    function = Function()
    expected = []
    for dtype in ["int8", "float16", "float32", "float64", "complex128"] * 8:
        shape = [int(extent) for extent in generator.integers(1, 5, generator.integers(1, 5))]
        source, read, _, (a, a_type) = random_window(generator, function, shape, dtype)
        target, write, whole, (b, b_type) = random_window(generator, function, shape, dtype)
        function.lines.append(f"memref.copy {a}, {b} : {a_type} to {b_type}")
        function.results += [whole, (a, a_type)]
        expected += [target.copy(), read(source)]
        write(expected[-2])[...] = read(source)
    in_both_ways(function, expected)


def test_constants_of_every_sort():
    function = Function()
    expected = [
        np.array([True, False, True] * 5),
        np.array([[1.5, -2], [3, 4]], "float16"),
        np.array([-3, 4], "int8"),
        np.array([1 + 2j, 3 - 4j], "complex64"),
    ]
    texts = [str(x.tolist()).lower() for x in expected[:3]] + ["[(1.0, 2.0), (3.0, -4.0)]"]
    for array, text in zip(expected, texts, strict=True):
        spelling = shaped("tensor", array.shape, array.dtype)
        name = function.value(f"arith.constant dense<{text}> : {spelling}")
        function.results.append((name, spelling))
    in_both_ways(function, expected)


run_tests(globals())
