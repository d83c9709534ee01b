"""The arrays of PyTorch, JAX and CuPy, in the host's memory and on a GPU."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import qvmap
from numpy.testing import assert_allclose
from plain_simulator import PAIR, pair_probs, random_states


@functools.cache
def why_no_gpu():
    try:
        qvmap.check_options("cuda")
    except qvmap.DeviceError as error:
        return str(error)
    return None


def need(module, device="cuda"):
    if device == "cuda" and why_no_gpu():
        pytest.skip(why_no_gpu())
    return pytest.importorskip(module)


class Library:
    def __init__(self, name):
        self.name, _, device = name.partition(":")
        self.is_on_gpu = device == "cuda"
        self.module = module = need(self.name, device)
        if self.name == "torch":
            self.array = lambda a: module.from_numpy(np.array(a)).to(device)
            self.numpy = lambda a: a.cpu().numpy()
        elif self.name == "cupy":
            self.array, self.numpy = module.asarray, module.asnumpy
        else:
            self.array = lambda a: module.device_put(a, module.devices(device)[0])
            self.numpy = np.asarray

    def check(self, result, like, expected):
        assert type(result) is type(like) and result.device == like.device
        assert_allclose(self.numpy(result), expected, atol=1e-6)


MUTABLE = ["torch:cpu", "torch:cuda", "cupy:cuda"]


def jax_x64(jax, on):
    return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(on)


@pytest.fixture(params=[*MUTABLE, "jax:cpu", "jax:cuda"])
def library(request):
    made = Library(request.param)
    if made.name != "jax":
        yield made
        return
    with jax_x64(made.module, True):
        yield made


def traffic(program):
    """Rows on the CPU and on the GPU, and bytes to it and from it."""
    return np.array(program._compiled.contexts.get(0, 0).traffic())


def test_results_are_of_the_tables_kind_and_nothing_is_copied(library, pair, table):
    given = library.array(table)
    for call in (pair.probs, pair.state, lambda rows: pair.expval(rows, ["Z0", "Z1"])):
        call(given)  # a first run sends its plan
    before = qvmap.counters().copies
    bus = library.is_on_gpu and traffic(pair)
    first, second = pair.probs(given), pair.probs(given[::2])
    library.check(pair.expval(given, ["Z0", "Z1"]), given, np.cos(table))
    library.check(pair.state(given), given, qvmap.compile(PAIR, "cpu").state(table))
    library.check(first, given, pair_probs(table))
    library.check(second, given, pair_probs(table[::2]))
    assert qvmap.counters().copies == before
    if library.is_on_gpu:
        assert (traffic(pair) - bus).tolist() == [0, 18, 0, 0]


def test_results_of_one_shape_do_not_share_memory(library, pair):
    rows = [library.array([[angle, 0.0]] * np.ones((1, 1))) for angle in (0.5, 1.0)]
    results = [pair.expval(row, "Z0") for row in rows]
    library.check(results[0], rows[0], [[np.cos(0.5)]])
    library.check(results[1], rows[1], [[np.cos(1.0)]])
    assert pair.probs(rows[0][:0]).shape == (0, 4)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32, bool])
def test_other_types_are_converted_where_they_live(library, pair, table, dtype):
    table = table.astype(dtype)
    given = library.array(table.T).T[::2]
    pair.probs(given)
    bus = library.is_on_gpu and traffic(pair)
    library.check(pair.probs(given), given, pair_probs(table[::2]))
    if library.is_on_gpu:
        assert (traffic(pair) - bus).tolist() == [0, 3, 0, 0]


def test_kinds_mix(library, pair, table, rng):
    column, states = library.array(table)[:, 1], random_states(rng, 5, 4)
    expected = pair.probs({"a": 0.5, "b": table[:, 1]}, initial_state=states.conj())
    named = {"a": 0.5, "b": column}
    library.check(pair.probs(named, initial_state=states.conj()), column, expected)
    conjugates = library.array(states.T).T.conj()
    library.check(pair.probs(named, initial_state=conjugates), column, expected)


def test_gradients(library, pair, table):
    given = library.array(table)
    values, gradients = pair.value_and_grad(given, "Z0 + Z1")
    library.check(values, given, np.cos(table).sum(1, keepdims=True))
    library.check(gradients, given, -np.sin(table)[:, None])
    library.check(pair.vjp(given, given, ["Z0", "Z1"]), given, -table * np.sin(table))


def test_shots(library, pair):
    given = library.array(np.array([[np.pi, 0], [np.pi, np.pi]]))
    library.check(pair.sample(given, 3), given, [[1] * 3, [3] * 3])
    library.check(pair.expval(given, "Z1", shots=9), given, [[1], [-1]])
    assert pair.counts(given, 3) == [{"01": 3}, {"11": 3}]


def test_dynamic_circuits(library, table):
    program = qvmap.compile(PAIR + "bit c = measure q[0]; if (c) x q[1];")
    given = library.array(table)
    library.check(program.expval(given, "Z1"), given, np.cos(table).prod(1, keepdims=True))


def test_faults_name_the_row(library, pair, table):
    table[2] = np.inf, 1
    with pytest.raises(qvmap.InputError, match=r"\(index 2\), where a = inf and b = 1"):
        pair.probs(library.array(table))
    with pytest.raises(qvmap.InputError, match=r"the norm 1, not 2, in row 2 "):
        pair.probs([0, 0], initial_state=library.array(np.eye(2, 4) * [[1], [2j]]))
    with pytest.raises(TypeError, match="table: expected real numbers"):
        pair.probs(library.array(np.ones((2, 2), complex)))


@pytest.mark.parametrize("name", MUTABLE)
def test_out(name, pair, table):
    library = Library(name)
    block = library.array(np.hstack([table, np.zeros((5, 8))]))
    for given, out in [(block[:, :2], block[:, 2:6]), (table, block[:, 3::2])]:
        assert pair.probs(given, out=out) is out
        library.check(out, block, pair_probs(table))
    assert_allclose(pair.probs(block[:, :2], out=np.empty((5, 4))), pair_probs(table))
    with pytest.raises(qvmap.InputError, match="overlaps table"):
        pair.probs(block[:, :2], out=block[:, 1:5])


def test_torchs_own_cases(pair, table):
    torch = need("torch", "cpu")
    given = torch.tensor(table, requires_grad=True)
    assert not pair.probs(given).requires_grad
    out = torch.ones(5, 2, dtype=torch.float64)
    product = (given * out).sum()
    pair.expval(table, ["Z0", "Z1"], out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()
    rounded = given.bfloat16()
    assert_allclose(pair.probs(rounded), pair_probs(rounded.detach().double().numpy()))
    assert_allclose(pair.state(torch.tensor(1j * table).conj().imag), pair.state(-table))
    with pytest.raises(qvmap.InputError, match=r"^out: .*grad"):
        pair.probs(table, out=torch.empty(5, 4, dtype=torch.float64, requires_grad=True))
    with pytest.raises(qvmap.InputError, match=r"^out: .* overlap each other"):
        pair.probs(table, out=torch.empty(4, dtype=torch.float64).expand(5, 4))
    with pytest.raises(TypeError, match=r"^table: cannot use this Tensor"):
        pair.probs(torch.empty(5, 2, device="meta"))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_jaxs_own_cases(pair, table, device):
    library = Library(f"jax:{device}")
    jax = library.module
    with jax_x64(jax, False):
        given = library.array(table)
        results = pair.probs(given)
        assert results.dtype == np.float32
        library.check(results, given, pair_probs(table))
        closed_over = jax.jit(lambda scale: scale * pair.probs(given))(2.0)
        assert_allclose(closed_over, 2 * pair_probs(table), atol=1e-6)
        with pytest.raises(qvmap.InputError, match="out: expected a writable array"):
            pair.probs(given, out=results)
        with pytest.raises(TypeError, match=r"table: .* JAX is tracing it"):
            jax.jit(pair.probs)(given)


def test_a_program_for_the_cpu_refuses_a_gpus_array(table):
    cupy = need("cupy")
    with pytest.raises(qvmap.InputError, match=r"table: it is on cuda:0, .* device='cpu'"):
        qvmap.compile(PAIR, "cpu").probs(cupy.asarray(table))


def test_numpys_arrays_cross_the_bus(table):
    need("numpy")
    program = qvmap.compile(PAIR, "cuda")
    program.probs(table)
    before = traffic(program)
    assert_allclose(program.probs(table), pair_probs(table))
    assert (traffic(program) - before).tolist() == [0, 5, table.nbytes, 2 * table.nbytes]


# Below, the table is written behind a long kernel, on a stream that nothing waits for by itself.
DELAY_CYCLES = 200_000_000


def test_a_run_follows_torchs_current_stream(pair, table):
    torch = need("torch")
    for dtype in (torch.float64, torch.float32):
        source = torch.tensor(table, device="cuda", dtype=dtype)
        given = torch.zeros_like(source)
        pair.probs(given).sum()
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(DELAY_CYCLES)
            given.copy_(source)
            assert_allclose(pair.probs(given).cpu(), pair_probs(table), atol=1e-6)


class Unordered:
    """Ignores the stream that DLPack names, as the buffers of JAX's callbacks do."""

    def __init__(self, array):
        self.array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=-1)


@pytest.mark.parametrize("is_named", [False, True])
def test_a_run_follows_cupys_current_stream_or_a_named_one(pair, table, is_named):
    cupy = need("cupy")
    write_late = cupy.ElementwiseKernel(
        "float64 x",
        "float64 y",
        f"long long t = clock64(); while (clock64() - t < {DELAY_CYCLES}); y = x;",
    )
    function, source = pair.prepare(qvmap.Probs()), cupy.asarray(table)
    given, out = cupy.zeros_like(source), cupy.empty((5, 4))
    function(given, out=[out])
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        write_late(source, given)
        if is_named:
            function(Unordered(given), out=[Unordered(out)], stream=stream.ptr)
        else:
            function(given, out=[out])
        assert_allclose(out.get(), pair_probs(table))


def test_a_run_follows_jaxs_pending_work(pair, table):
    library = Library("jax:cuda")
    jax = library.module

    @jax.jit
    def late(rows, matrix):
        product = jax.lax.fori_loop(0, 20, lambda _, m: m @ matrix, matrix, unroll=True)
        return rows * product[0, 0]

    given = late(library.array(table), jax.numpy.eye(4096))
    library.check(pair.probs(given), given, pair_probs(table))


def test_threads_share_a_gpu(pair, rng):
    cupy = need("cupy")

    def work(table):
        with cupy.cuda.Stream(non_blocking=True):
            return pair.probs(cupy.asarray(table)).get()

    tables = rng.normal(size=(40, 1000, 2))
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(work, tables)), list(map(pair_probs, tables)), atol=1e-14)


def test_compressed_bytes_stay_in_the_library_and_are_numpys(library, rng):
    array = random_states(rng, 3, 11).astype(np.complex64)
    given = library.array(array)
    data, expected = (qvmap.compress(a.T, relative=1e-3) for a in (given, array))
    library.check(data, given, expected)
    library.check(qvmap.decompress(data), given, qvmap.decompress(expected))
