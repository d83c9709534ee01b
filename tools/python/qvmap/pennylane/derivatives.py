"""A batch's derivatives by its tapes' trainable parameters, in PennyLane's forms."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pennylane as qml

from qvmap._differentiable import as_columns
from qvmap.pennylane.batch import Batch, one_or_all
from qvmap.pennylane.jobs import Job, to_numpy
from qvmap.pennylane.structure import Operand


def trainable_operands(tape: Any, job: Job) -> tuple[int, ...]:
    if any(parameter >= len(job.data) for parameter in tape.trainable_params):
        raise qml.exceptions.DeviceError(
            "a parameter of an observable is trainable; differentiate through a QNode, or leave it "
            "out of the tape's trainable_params"
        )
    return tuple(map(job.operand_of, tape.trainable_params))


def _as_parameter(columns: np.ndarray, operand: Operand, value: np.ndarray) -> np.ndarray:
    """Shapes the last axis as the operand. A complex number gets d/d(real) - i d/d(imaginary)."""
    if operand.is_complex:
        real, imaginary = columns[..., ::2], columns[..., 1::2]
        columns = real - 1j * imaginary if value.dtype.kind == "c" else real
    return columns.reshape(columns.shape[:-1] + operand.shape)


class Derivatives:
    def __init__(self, batch: Batch, trainable: Sequence[int]) -> None:
        self._batch = batch
        self._function = batch.prepared.function
        starts = list(itertools.accumulate((o.columns for o in batch.operands), initial=0))
        self._wrt = tuple(c for i in trainable for c in range(starts[i], starts[i + 1]))
        ends = itertools.accumulate((batch.operands[i].columns for i in trainable), initial=0)
        # Each trainable operand, and its columns among the derivatives.
        self._places = [
            (i, slice(*pair)) for i, pair in zip(trainable, itertools.pairwise(ends), strict=True)
        ]

    def _each(self, job: Job) -> Iterator[tuple[Operand, np.ndarray, bool, slice]]:
        for index, columns in self._places:
            operand, value = self._batch.operands[index], job.data[index]
            yield operand, value, value.ndim > len(operand.shape), columns

    def _jacobians(self) -> list[np.ndarray]:
        """For each reading: the rows, its own axis unless it is a number, and the columns."""
        batch, widths = self._batch, self._function.widths
        if self._wrt:
            (whole,) = self._function.jacobian(self._wrt)(*batch.arrays, rows=batch.rows)
        else:
            whole = np.zeros((batch.rows, sum(widths), 0))
        return batch.readings(self._function.split_values(whole))

    def jacobians(self) -> Iterator[Any]:
        """Each has its result's shape, then its parameter's."""
        readings = self._jacobians()
        for job, span in zip(self._batch.jobs, self._batch.spans, strict=True):
            yield one_or_all([self._jacobian(job, reading[span]) for reading in readings])

    def _jacobian(self, job: Job, reading: np.ndarray) -> Any:
        parts = []
        for operand, value, is_batched, columns in self._each(job):
            part = _as_parameter(reading[..., columns], operand, value)
            if is_batched:
                own_axes: tuple[Any, ...] = (slice(None),) * (reading.ndim - 2)
                full = np.zeros((*reading.shape[:-1], *value.shape), part.dtype)
                full[np.arange(job.rows), *own_axes, np.arange(job.rows)] = part
                part = full
            parts.append(np.asarray(part[0] if job.batch_size is None else part))
        return one_or_all(parts)

    def jvps(self, tangents: Sequence[Sequence[Any]]) -> Iterator[Any]:
        batch = self._batch
        table = np.zeros((batch.rows, len(self._wrt)))
        for job, span, of_job in zip(batch.jobs, batch.spans, tangents, strict=True):
            for (operand, _, _, columns), tangent in zip(self._each(job), of_job, strict=True):
                values = to_numpy(tangent)
                if operand.is_complex:
                    values = as_columns(np, values.astype(complex))
                table[span, columns] = values.reshape(-1, operand.columns)
        products = [np.einsum("r...c,rc->r...", reading, table) for reading in self._jacobians()]
        for job, span in zip(batch.jobs, batch.spans, strict=True):
            rows = span.start if job.batch_size is None else span
            yield one_or_all([product[rows] for product in products])

    def _cotangent_tables(self, cotangents: Sequence[Any]) -> list[np.ndarray]:
        batch = self._batch
        shapes = zip(self._function.values.shapes, self._function.is_complex, strict=True)
        tables = [np.zeros((batch.rows, *shape), complex if c else float) for shape, c in shapes]
        places = batch.prepared.places
        for job, span, of_job in zip(batch.jobs, batch.spans, cotangents, strict=True):
            each = [of_job] if len(places) == 1 else of_job
            for (result, column), cotangent in zip(places, each, strict=True):
                values = to_numpy(cotangent).reshape(job.rows, -1)
                columns = slice(None) if column is None else slice(column, column + 1)
                tables[result][span, columns] = (
                    values.conj() if self._function.is_complex[result] else values.real
                )
        return tables

    def vjps(self, cotangents: Sequence[Any]) -> Iterator[tuple[np.ndarray, ...]]:
        batch = self._batch
        tables = self._cotangent_tables(cotangents)
        # A framework builds a Jacobian from one product for each number, so from one row each.
        needed = np.flatnonzero(np.any([table.any(axis=1) for table in tables], axis=0))
        rows = slice(None) if len(needed) == batch.rows else needed
        products = np.zeros((batch.rows, len(self._wrt)))
        if len(needed) and self._wrt:
            (products[rows],) = self._function.vjp(self._wrt)(
                *(array if len(array) == 1 else array[rows] for array in batch.arrays),
                cotangents=[table[rows] for table in tables],
                rows=len(needed),
            )
        for job, span in zip(batch.jobs, batch.spans, strict=True):
            own, total = products[span], products[span].sum(axis=0)
            yield tuple(
                _as_parameter((own if is_batched else total)[..., columns], operand, value)
                for operand, value, is_batched, columns in self._each(job)
            )
