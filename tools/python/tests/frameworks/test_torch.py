"""qvmap.torch against the same circuit written in PyTorch. It runs on a GPU if there is one."""

import functools
import pickle

import circuits
import pytest
import qvmap
import qvmap.torch
import torch
from torch.autograd.functional import jacobian
from torch.func import grad, jacfwd, jacrev, vmap
from torch.utils.checkpoint import checkpoint

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
PROGRAM = qvmap.compile(circuits.QASM)
TABLE = torch.randn(3, 3, 3, dtype=torch.float64, generator=torch.manual_seed(0)).to(DEVICE)


def real(f):
    return lambda x: (f(x) * (1 + 2j)).real


def total(f):
    return lambda x: real(f)(x).cumsum(-1).sum()


def backward(f):
    def gradient(x):
        x = x.clone().requires_grad_()
        total(f)(x).backward()
        return x.grad

    return gradient


TRANSFORMS = {
    "plain": lambda f: f,
    "backward": backward,
    "vmap of vmap": lambda f: vmap(vmap(f), 1),
    "grad of vmap": lambda f: grad(total(vmap(f))),
    "vmap of grad": lambda f: vmap(grad(total(f))),
    "backward of vmap": lambda f: backward(vmap(f)),
    "checkpoint": lambda f: backward(lambda x: checkpoint(f, x, use_reentrant=False)),
    "batched grads": lambda f: functools.partial(jacobian, real(f), vectorize=True),
    "jacfwd": lambda f: jacfwd(real(f)),
    "vmap of jacrev": lambda f: vmap(jacrev(real(f))),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(
    ("measurement", "reference"),
    [("Z1", circuits.z1), (None, circuits.probs), (qvmap.State(), circuits.state)],
    ids=["one value", "probs", "state"],
)
def test_a_transform_agrees(transform, measurement, reference):
    ours = TRANSFORMS[transform](qvmap.torch.function(PROGRAM, measurement))
    wanted = TRANSFORMS[transform](functools.partial(reference, torch))
    torch.testing.assert_close(ours(TABLE), wanted(TABLE), atol=1e-12, rtol=0)


@pytest.mark.parametrize(("observables", "runs"), [(["Z1"], 1), (["Z0", "Z1"], 2)])
def test_a_training_step_is_one_batch_each_way(observables, runs):
    f = qvmap.torch.function(PROGRAM, observables)
    x = torch.linspace(0, 1, 50, device=DEVICE)
    w = torch.tensor([0.3, 0.7], device=DEVICE, requires_grad=True)
    before = qvmap.counters()
    values = f(x=x, w=w)
    (gradient,) = torch.autograd.grad(values.square().sum(), w)
    assert qvmap.counters().runs - before.runs == runs
    wanted = circuits.z0_and_z1(torch, torch.column_stack([x, w.expand(50, 2)]))
    wanted = wanted[:, -len(observables) :]
    torch.testing.assert_close(values, wanted)
    torch.testing.assert_close(gradient, *torch.autograd.grad(wanted.square().sum(), w))


def test_a_pickled_function_takes_a_mapping_and_names_a_bad_value():
    f = pickle.loads(pickle.dumps(qvmap.torch.function(PROGRAM, "Z1")))
    values = f({"x": TABLE[..., 0], "w": TABLE[..., 1:]})
    torch.testing.assert_close(values, circuits.z1(torch, TABLE))
    with pytest.raises(qvmap.InputTypeError, match="w: cannot use this None as an array"):
        f(x=1.0, w=None)


def test_gradcheck_passes_with_an_initial_state_and_several_results():
    measurements = [qvmap.Expval("X0 Y1"), qvmap.Probs([1]), qvmap.State()]
    f = qvmap.torch.function(PROGRAM, measurements)
    states = torch.complex(TABLE[0, :2, :2].repeat(1, 2), TABLE[1:, :2, 0].repeat(1, 2))
    assert torch.autograd.gradcheck(
        lambda x, s: f(x, initial_state=s / s.norm(dim=1, keepdim=True)),
        (TABLE[0, 0].clone().requires_grad_(), states.requires_grad_()),
        check_forward_ad=True,
    )


@pytest.mark.parametrize("measurement", ["Z1", None])
def test_a_second_derivative_is_refused(measurement):
    f = total(qvmap.torch.function(PROGRAM, measurement))
    with pytest.raises(qvmap.UnsupportedError, match="first derivatives only"):
        torch.autograd.functional.hessian(f, TABLE[0, 0])
    with pytest.raises(qvmap.UnsupportedError, match="first derivatives only"):
        torch.func.hessian(f)(TABLE[0, 0])
