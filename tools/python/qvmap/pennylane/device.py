"""The device: PennyLane's entry points, and the choice of how to differentiate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakSet

import numpy as np
import pennylane as qml
from pennylane.devices import Device, ExecutionConfig, preprocess
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.math import Interface
from pennylane.measurements import SampleMeasurement

import qvmap
from qvmap import _stored
from qvmap.pennylane import exact, sampling
from qvmap.pennylane.batch import Batch, group, one_or_all
from qvmap.pennylane.coefficients import split_trained_sums
from qvmap.pennylane.decomposition import is_postselection, reveal_rows, to_gates
from qvmap.pennylane.derivatives import Derivatives, trainable_operands
from qvmap.pennylane.jobs import Job, order_wires, read_tape, to_numpy
from qvmap.pennylane.lowering import NAME
from qvmap.pennylane.orders import derivative_order, refuse_recorded_backward
from qvmap.pennylane.structure import Settings

_ADJOINT = ("adjoint", "best", "device")
_JAX = (Interface.JAX, Interface.JAX_JIT)


def _is_traced(config: Any) -> bool:
    """Whether tapes arrive with JAX's tracers in them."""
    return config is not None and config.gradient_method == "backprop" and config.interface in _JAX


def _generator(seed: Any) -> np.random.Generator:
    if isinstance(seed, str) and seed == "global":
        seed = np.random.randint(2**31)
    elif qml.math.get_interface(seed) == "jax":
        import jax

        seed = np.asarray(seed if seed.dtype in (np.int32, np.int64) else jax.random.key_data(seed))
    return np.random.default_rng(seed)


def _can_be_sampled(measurement: Any) -> bool:
    return isinstance(measurement, (SampleMeasurement, *sampling.SHADOWS))


@simulator_tracking
@single_tape_support
class QubitDevice(Device):  # type: ignore[misc]
    """A simulator that runs a broadcast, or a list of like tapes, as one batch.

    Args:
        wires: their number or their labels. By default, those that a circuit uses.
        shots: the default of a QNode.
        seed: what ``numpy.random.default_rng`` takes, a key of JAX's, or "global" to draw from
            NumPy's generator.
        device, precision, threads, memory_limit, cache, jit, method, compress, search_time: as for
            ``qvmap.compile``.
    """

    def __init__(
        self,
        wires: int | Iterable[Any] | None = None,
        shots: Any = None,
        *,
        seed: Any = "global",
        device: str = "auto",
        precision: str = "f64",
        threads: int | None = None,
        memory_limit: int | str | None = None,
        cache: bool = True,
        jit: str = "auto",
        method: str = "auto",
        compress: float | None = None,
        search_time: float | None = None,
    ) -> None:
        super().__init__(wires=wires, shots=shots)
        self._settings = Settings(
            device, precision, threads, memory_limit, cache, jit, method, compress, search_time
        )
        qvmap.check_options(**self._settings._asdict())
        self._random = _generator(seed)
        # What JAX has traced runs later, without the device.
        self._lossy_programs: WeakSet[qvmap.Program] = WeakSet()
        self._error_estimate = 0.0

    def __getstate__(self) -> _stored.State:
        """Weak references cannot be copied, so a copy takes only their programs' error."""
        own = {"_settings": self._settings._asdict(), "_error_estimate": self.error_estimate}
        return _stored.VERSION, {**vars(self), **own, "_lossy_programs": None}

    def __setstate__(self, state: _stored.State) -> None:
        fields = _stored.read_state(self, state)
        own = {"_settings": Settings(**fields["_settings"]), "_lossy_programs": WeakSet()}
        self.__dict__ = {**fields, **own}

    @property
    def name(self) -> str:
        return NAME

    @property
    def error_estimate(self) -> float:
        """The largest absolute error that `compress` may have put into a tape's result so far."""
        estimates = (program.error_estimate for program in self._lossy_programs)
        return max([self._error_estimate, *estimates])

    @property
    def qjit_capabilities(self) -> Any:
        """For Catalyst's tracer, as is the next."""
        from qvmap.catalyst.device import capabilities

        return capabilities()

    def get_c_interface(self) -> tuple[str, str]:
        from qvmap.catalyst.device import c_interface

        return c_interface(**self._settings._asdict())

    def supports_derivatives(self, execution_config: Any = None, circuit: Any = None) -> bool:
        # Without the adjoint, PennyLane shifts the parameters, and those tapes are one batch.
        if self._settings.method == "tensor":
            return False
        if execution_config is None:
            return True
        # A compressed state has no adjoint either, but one that fits may still ask for it by name.
        if self._settings.compress and execution_config.gradient_method == "best":
            return False
        return (
            execution_config.gradient_method in _ADJOINT
            and derivative_order(execution_config, circuit) == 1
            and not (circuit is not None and circuit.shots)
        )

    def supports_vjp(self, execution_config: Any = None, circuit: Any = None) -> bool:
        return _is_traced(execution_config) or self.supports_derivatives(execution_config, circuit)

    def supports_jvp(self, execution_config: Any = None, circuit: Any = None) -> bool:
        return self.supports_vjp(execution_config, circuit)

    def setup_execution_config(self, config: Any = None, circuit: Any = None) -> Any:
        config = config or ExecutionConfig()
        if not self.supports_derivatives(config, circuit):
            return replace(config, derivative_order=derivative_order(config, circuit))
        # PennyLane's Jacobians mix up the rows of a trained broadcast, and cost a sweep for each
        # result, so products are taken whatever device_vjp says. Its JAX callbacks cannot tell a
        # vmap's axis from a broadcast's, so with JAX the tracers come here, as for backprop, and
        # qvmap.jax does the adjoint.
        return replace(
            config,
            gradient_method="backprop" if config.interface in _JAX else "adjoint",
            use_device_gradient=True,
            use_device_jacobian_product=True,
            grad_on_execution=False,
        )

    def preprocess_transforms(self, execution_config: Any = None) -> Any:
        pipeline = qml.CompilePipeline()
        pipeline.add_transform(to_gates, self.wires)
        pipeline.add_transform(
            preprocess.validate_measurements, sample_measurements=_can_be_sampled, name=NAME
        )
        if execution_config is not None and execution_config.use_device_gradient:
            pipeline.add_transform(preprocess.no_sampling, name=f"adjoint + {NAME}")
            pipeline.add_transform(split_trained_sums)
            pipeline.add_transform(exact.to_exact_readings, self.wires, True)
        return pipeline

    def execute(self, circuits: Sequence[Any], execution_config: Any = None) -> tuple[Any, ...]:
        with qml.QueuingManager.stop_recording():
            if _is_traced(execution_config):
                return self._trace(circuits)
            return self._execute(circuits, execution_config)

    def compute_derivatives(
        self, circuits: Sequence[Any], execution_config: Any = None
    ) -> tuple[Any, ...]:
        return self._differentiate(circuits, lambda derivatives, _: derivatives.jacobians())

    def compute_jvp(
        self, circuits: Sequence[Any], tangents: Sequence[Any], execution_config: Any = None
    ) -> tuple[Any, ...]:
        return self._differentiate(
            circuits, lambda derivatives, indices: derivatives.jvps([tangents[i] for i in indices])
        )

    def compute_vjp(
        self, circuits: Sequence[Any], cotangents: Sequence[Any], execution_config: Any = None
    ) -> tuple[Any, ...]:
        refuse_recorded_backward()
        vjps = self._differentiate(
            circuits,
            lambda derivatives, indices: derivatives.vjps([cotangents[i] for i in indices]),
        )
        if execution_config is None or execution_config.interface != Interface.TORCH:
            return vjps
        # PyTorch's gradient by a complex number is the conjugate of Autograd's. PennyLane hands it
        # each tape's gradients as one array if they have one shape, and drops empty ones.
        return tuple(_Gradients(np.conj(part) for part in vjp) if vjp else None for vjp in vjps)

    def _read(self, tapes: Sequence[Any], to_array: Callable[[Any], Any] = to_numpy) -> list[Job]:
        jobs = [read_tape(tape, self.wires, to_array) for tape in tapes]
        for index, job in enumerate(jobs):
            if job is None:
                raise qml.exceptions.DeviceError(
                    f"tape {index} has an operation or a measurement that {NAME} does not run as "
                    "it is; apply the device's preprocess_transforms first"
                )
        return [job for job in jobs if job is not None]

    def _run(
        self, jobs: Sequence[Job], call: Callable[[Batch], Sequence[Any]], xp: Any = np
    ) -> tuple[Any, ...]:
        results: list[Any] = [()] * len(jobs)
        for indices in group(jobs):
            if jobs[indices[0]].request.readings:
                batch = Batch([jobs[index] for index in indices], self._settings, xp)
                for index, result in zip(indices, batch.share(call(batch)), strict=True):
                    results[index] = result
                if self._settings.compress:
                    self._lossy_programs.add(batch.prepared.program)
                    self._error_estimate = self.error_estimate
        return tuple(results)

    def _call(self, batch: Batch) -> Sequence[Any]:
        seed = int(self._random.integers(2**63)) if batch.request.shots else None
        return batch.prepared.function.values(*batch.arrays, rows=batch.rows, seed=seed)

    def _trace(self, tapes: Sequence[Any]) -> tuple[Any, ...]:
        import jax

        import qvmap.jax

        def to_array(value: Any) -> Any:
            return value if isinstance(value, jax.Array) else to_numpy(value)

        def call(batch: Batch) -> Sequence[Any]:
            return qvmap.jax.apply(batch.prepared.function, batch.arrays, batch.rows)

        return self._run(self._read(tapes, to_array), call, jax.numpy)

    def _execute(self, tapes: Sequence[Any], config: Any) -> tuple[Any, ...]:
        jobs = [read_tape(tape, self.wires) for tape in tapes]
        ready = [job for job in jobs if job is not None]
        if len(ready) == len(jobs):
            return self._run(ready, self._call)

        pipeline = qml.CompilePipeline()
        pipeline.add_transform(to_gates, None)
        pipeline.add_transform(sampling.split_shadow_rows)
        pipeline.add_transform(sampling.split_shot_vector)
        pipeline.add_transform(qml.transform(self._postselect), config)
        pipeline.add_transform(sampling.to_sampled_readings)
        pipeline.add_transform(exact.to_exact_readings, self.wires, False)
        parts, finish = pipeline(tuple(tapes))
        return tuple(finish(self._run(self._read(parts), self._call)))

    def _postselect(self, tape: Any, config: Any) -> tuple[Sequence[Any], Callable[..., Any]]:
        """Replaces a tape with shots and projectors by one that starts in the state they leave."""
        if not tape.shots or not any(map(is_postselection, tape.operations)):
            return (tape,), preprocess.null_postprocessing
        if reveal_rows(tape).batch_size is not None:
            raise qml.exceptions.DeviceError(
                "the rows of a broadcast would keep different numbers of shots; apply "
                "qml.transforms.broadcast_expand to postselect with shots"
            )
        wires = order_wires(tape, self.wires)
        tapes, state_of = exact.postselected_state(tape, wires)
        state = state_of(self._run(self._read(tapes), self._call))
        probability = min(float(np.vdot(state, state).real), 1.0)
        shots = tape.shots.total_shots
        if config is None or config.mcm_config.postselect_mode in (None, "hw-like"):
            shots = int(self._random.binomial(shots, probability))
        elif probability < 1e-24:
            raise RuntimeError("the postselected outcome has probability 0, so no shot can have it")
        if not shots:
            nothing = [sampling.without_shots(m, qml.wires.Wires(wires)) for m in tape.measurements]
            return (), lambda _: one_or_all(nothing)
        start = qml.StatePrep(state / np.sqrt(probability), wires)
        return (tape.copy(operations=[start], shots=shots),), preprocess.null_postprocessing

    def _differentiate(
        self, tapes: Sequence[Any], take: Callable[[Derivatives, list[int]], Iterable[Any]]
    ) -> tuple[Any, ...]:
        for tape in tapes:
            preprocess.no_sampling(tape, name=f"adjoint + {NAME}")
        jobs = self._read(tapes)
        trainable = list(map(trainable_operands, tapes, jobs))
        results: list[Any] = [()] * len(jobs)
        for indices in group(jobs, trainable):
            if not jobs[indices[0]].request.readings:
                continue
            batch = Batch([jobs[index] for index in indices], self._settings)
            parts = take(Derivatives(batch, trainable[indices[0]]), indices)
            for index, part in zip(indices, parts, strict=True):
                results[index] = part
        return tuple(results)


class _Gradients(tuple[Any, ...]):
    """Gradients of different shapes. PennyLane calls numpy.squeeze to see if there are any, which
    fails for a plain tuple of them."""

    def squeeze(self) -> np.ndarray:
        return np.empty((len(self), 2))
