"""Runs many small JAX computations as one program, and compares each result with JAX's own."""

import harness
import jax
import numpy as np

jax.config.update("jax_enable_x64", True)

# XLA spends most of its time optimizing, which a reference does not need.
QUICK = {"xla_backend_optimization_level": 0, "xla_llvm_disable_expensive_passes": True}
TOLERANCES = {2: 4e-3, 4: 2e-5, 8: 1e-12}


def assert_close(name, got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), name
    if wanted.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, wanted, err_msg=name)
        return
    tolerance = TOLERANCES[wanted.real.dtype.itemsize]
    np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance, err_msg=name)


def check(cases, *args, by_catalyst=True):
    """`cases(*args)` returns a dict of results. Its IR comes from Catalyst, or from JAX alone."""
    lowered = jax.jit(cases, keep_unused=True).lower(*args)
    if by_catalyst:
        text = harness.export(lambda *given: jax.tree.leaves(cases(*given)), *args)
    else:
        text = lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)
    wanted = jax.tree.leaves_with_path(lowered.compile(QUICK)(*args))
    failures = []
    for got, (path, value) in zip(harness.run(text, *args), wanted, strict=True):
        try:
            assert_close(jax.tree_util.keystr(path), got, np.asarray(value))
        except AssertionError as failure:
            failures.append(str(failure))
    assert not failures, "\n".join(failures)
