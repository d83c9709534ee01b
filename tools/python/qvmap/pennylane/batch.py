"""Like jobs as the rows of one table, and each job's share of the results."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from qvmap._differentiable import as_columns
from qvmap.pennylane.jobs import Job
from qvmap.pennylane.structure import Operand, Prepared, Reading, Settings, prepare

# Jobs are joined while their table has no more elements than this.
_TABLE_ELEMENTS = 1 << 24
# A parameter of this many columns is an array of its own, so that it is not copied for each row.
_WIDE = 16


def _segments(operands: Sequence[Operand]) -> list[slice]:
    """The runs of operands that share an array."""
    alone = [operand.is_complex or operand.columns >= _WIDE for operand in operands]
    starts = [i for i in range(len(operands)) if i == 0 or alone[i] or alone[i - 1]]
    return [slice(a, b) for a, b in itertools.pairwise([*starts, len(operands)])]


def _block(xp: Any, data: Sequence[Any], operands: Sequence[Operand]) -> Any:
    """A run's values, as one row for all or as a row each."""
    if all(not operand.shape for operand in operands) and len({d.shape for d in data}) == 1:
        return xp.asarray(data, dtype=float).reshape(len(data), -1).T
    parts = []
    for value, operand in zip(data, operands, strict=True):
        rows = len(value) if value.ndim > len(operand.shape) else 1
        if operand.is_complex:
            value = as_columns(xp, xp.asarray(value, dtype=complex))
        parts.append(xp.asarray(value, dtype=float).reshape(rows, operand.columns))
    rows = next((len(part) for part in parts if len(part) != 1), 1)
    if len(parts) == 1:
        return parts[0]
    return xp.concatenate([xp.broadcast_to(p, (rows, p.shape[1])) for p in parts], axis=1)


def _bits(samples: np.ndarray, count: int) -> np.ndarray:
    words = np.ascontiguousarray(samples if samples.ndim == 3 else samples[..., None])
    return np.unpackbits(words.view(np.uint8), axis=-1, count=count, bitorder="little").astype(int)


class Batch:
    """Jobs with one request. `xp` is NumPy, or the module of the arrays in their data."""

    def __init__(self, jobs: Sequence[Job], settings: Settings, xp: Any = np) -> None:
        self.jobs = jobs
        self.request = jobs[0].request
        self.operands = self.request.structure.operands()
        self.prepared: Prepared = prepare(self.request, settings)
        ends = itertools.accumulate((job.rows for job in jobs), initial=0)
        self.spans = [slice(a, b) for a, b in itertools.pairwise(ends)]
        self.rows = self.spans[-1].stop
        self.arrays = [self._array(xp, segment) for segment in _segments(self.operands)]

    def _array(self, xp: Any, segment: slice) -> Any:
        operands = self.operands[segment]
        first = _block(xp, self.jobs[0].data[segment], operands)
        if len(self.jobs) == 1:
            return first
        blocks = [first, *(_block(xp, job.data[segment], operands) for job in self.jobs[1:])]
        sized = (
            block if len(block) == job.rows else xp.broadcast_to(block, (job.rows, first.shape[1]))
            for job, block in zip(self.jobs, blocks, strict=True)
        )
        return xp.concatenate(list(sized))

    def readings(self, results: Sequence[Any]) -> list[Any]:
        """From the runtime's results to an array for each reading. Further axes stay at the end."""
        return [
            _reading(reading, results[result], column)
            for reading, (result, column) in zip(
                self.request.readings, self.prepared.places, strict=True
            )
        ]

    def share(self, results: Sequence[Any]) -> Iterator[Any]:
        """Each job's result, in PennyLane's form."""
        readings = self.readings(results)
        for job, span in zip(self.jobs, self.spans, strict=True):
            rows = span.start if job.batch_size is None else span
            yield one_or_all([reading[rows] for reading in readings])


def _reading(reading: Reading, result: Any, column: int | None) -> Any:
    if reading.kind == "sample":
        return _bits(result, len(reading.wires))
    return result if column is None else result[:, column]


def one_or_all(values: Sequence[Any]) -> Any:
    """PennyLane leaves out the tuple around a single result."""
    return values[0] if len(values) == 1 else tuple(values)


def group(jobs: Sequence[Job], keys: Sequence[Hashable] | None = None) -> Iterator[list[int]]:
    """The indices of the jobs that form each batch. Those with different keys stay apart."""
    groups: dict[Hashable, list[int]] = {}
    for index, job in enumerate(jobs):
        groups.setdefault((job.request, keys and keys[index]), []).append(index)
    for indices in groups.values():
        columns = sum(o.columns for o in jobs[indices[0]].request.structure.operands())
        start = elements = 0
        for place, index in enumerate(indices):
            size = jobs[index].rows * columns
            if place > start and elements + size > _TABLE_ELEMENTS:
                yield indices[start:place]
                start, elements = place, 0
            elements += size
        yield indices[start:]
