"""Element-wise ops, on the values where arith and StableHLO disagree."""

import harness
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax_cases import check

COMPARISONS = [lax.eq, lax.ne, lax.lt, lax.le, lax.gt, lax.ge]
ARITHMETIC = [lax.add, lax.sub, lax.mul, lax.div, lax.min, lax.max]
BITWISE = [lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor]
ANALYTIC = [
    *[lax.exp, lax.expm1, lax.log, lax.log1p, lax.sqrt, lax.rsqrt, lax.square, lax.logistic],
    *[lax.sin, lax.cos, lax.tan, lax.sinh, lax.cosh, lax.tanh],
    *[lax.asin, lax.acos, lax.atan, lax.asinh, lax.acosh, lax.atanh, lax.neg, lax.abs, lax.sign],
]
EDGES = [0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, -2.5, 0.1, 3, 7.25, np.inf, -np.inf, np.nan]


def apply(functions, *operands):
    return {function.__name__: function(*operands) for function in functions}


def on_pairs(functions, x):
    return apply(functions, *jnp.broadcast_arrays(x[:, None], x))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint32])
def test_integers(dtype):
    def cases(x):
        shifts = [lax.shift_left, lax.shift_right_arithmetic, lax.shift_right_logical]
        unary = [lax.neg, jnp.abs, lax.sign, lax.bitwise_not, lax.clz, lax.population_count]
        return {
            **on_pairs([*COMPARISONS, *ARITHMETIC, *BITWISE, *shifts, lax.rem], x),
            **apply(unary, x),
            "clamp": lax.clamp(x[1], x, x[4]),
            "scalar": lax.div(x[-2], x[6]),
        }

    info = np.iinfo(dtype)
    small = np.array([0, 1, 2, 7, info.bits - 1, info.bits, -1, -7]).astype(dtype)
    check(cases, np.append(small, np.array([info.min, info.max], dtype)))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats(dtype):
    def cases(x):
        special = [lax.erf, lax.erfc, lax.erf_inv, lax.lgamma, lax.digamma, lax.cbrt]
        unsigned = jnp.dtype(f"u{x.itemsize}")
        return {
            **on_pairs([*COMPARISONS, *ARITHMETIC, lax.rem, lax.pow, lax.atan2], x),
            **apply([*ANALYTIC, *special, lax.floor, lax.ceil, lax.is_finite], x),
            "round": [lax.round(x, method) for method in lax.RoundingMethod],
            "sign of sign": jnp.signbit(lax.sign(x[:-1])),
            "next": lax.nextafter(x[:-1, None], x[None, :-1]).view(unsigned),
            "precision": lax.reduce_precision(x, 3, 1),
        }

    check(cases, np.array(EDGES, dtype))


def test_special_functions_keep_their_digits():
    def cases(x, small):
        near_one = 1 - small
        return {
            **apply([lax.lgamma, lax.digamma, lax.bessel_i1e], x),
            "zeta": lax.zeta(*jnp.broadcast_arrays(jnp.array([[0.5], [1], [1.5], [6]]), abs(x))),
            "polygamma": lax.polygamma(*jnp.broadcast_arrays(jnp.arange(4.0)[:, None], abs(x))),
            **{
                name: y / small
                for name, y in apply([lax.expm1, lax.log1p, lax.erf_inv], small).items()
            },
            "tail": lax.erf_inv(near_one[:8]),
        }

    check(cases, np.linspace(-20.3, 150.1, 200), np.logspace(-0.1, -30, 60))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_numbers(dtype):
    def cases(z):
        return {
            **on_pairs([lax.eq, lax.ne, *ARITHMETIC, lax.pow], z),
            **apply([*ANALYTIC, lax.real, lax.imag, lax.conj, jnp.angle], z),
            "whole turns": lax.log(lax.exp(z * 9)).imag ** 2 < 10,
            "pair": lax.complex(z.imag, z.real),
            "zero": [lax.sign(z * 0), lax.abs(z * 0), lax.sqrt(z * 0)],
        }

    check(cases, np.array([0.5 + 0.25j, 0.5 - 2j, -1.5 + 0.1j, -0.3 - 0.7j, 3 + 1j, 0.75], dtype))


def test_booleans():
    def cases(x):
        return {**on_pairs([*COMPARISONS, *BITWISE, lax.min, lax.max], x), "not": ~x}

    check(cases, np.array([False, True]))


@pytest.mark.filterwarnings("ignore:Casting (from )?complex")
def test_conversions_saturate_and_bits_are_kept():
    types = ["?", "i1", "u1", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16"]

    def cases(x, n):
        sources = [x, x.astype("f2"), x * 1j + 2, n, n.astype("u4"), n > 0]
        return {
            **{f"{s.dtype} to {t}": s.astype(t) for s in sources for t in types},
            "bits": [x[:-1].view("u8"), n.view("u1"), n.astype("i2").view("i8"), n[1].view("f8")],
        }

    floats = [127.9, 128, -128.9, -129, 255.5, 256, 2.0**31, 2.0**63, -(2.0**63), 2.0**64, *EDGES]
    check(cases, np.array(floats), np.array([0, 1, -1, 255, 256, -129, 2**40 + 3, -(2**62)]))


def test_ops_that_jax_numpy_does_not_emit():
    text = """
    func.func @main(%x: tensor<6xi32>, %n: tensor<6xi32>, %y: tensor<5xf64>, %z: tensor<5xf64>)
        -> (tensor<6xi32>, tensor<5xi1>) {
      %0 = "stablehlo.power"(%x, %n) : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi32>
      %1 = "stablehlo.compare"(%y, %z) <{compare_type = #stablehlo<comparison_type TOTALORDER>,
          comparison_direction = #stablehlo<comparison_direction LT>}>
          : (tensor<5xf64>, tensor<5xf64>) -> tensor<5xi1>
      return %0, %1 : tensor<6xi32>, tensor<5xi1>
    }"""
    bases, exponents = np.array([[-3, 0, 0, -1, 1, 2], [5, 0, -1, -3, -8, -1]], "i4")
    ascending = np.array([-np.nan, -np.inf, -0.0, 0.0, np.inf, np.nan])
    powers, rises = harness.run(text, bases, exponents, ascending[:-1], ascending[1:])
    assert powers.tolist() == [-243, 1, 0, -1, 1, 0]
    assert rises.all()
