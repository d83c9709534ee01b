"""Random scatters, and what each must give."""

import dataclasses
import itertools
import operator

COMBINERS = {
    "set": lambda old, update: update,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "minimum": min,
    "maximum": max,
}


def points(shape):
    return list(itertools.product(*map(range, shape)))


@dataclasses.dataclass
class Tensor:
    shape: list
    element: str
    values: dict  # by point


@dataclasses.dataclass
class Scatter:
    inputs: list
    indices: Tensor
    updates: list
    combiners: list
    window_dims: list
    inserted_dims: list
    input_batching_dims: list
    indices_batching_dims: list
    dims_to_operand: list
    vector_dim: int

    @property
    def scatter_dims(self):
        return [d for d in range(len(self.updates[0].shape)) if d not in self.window_dims]

    @property
    def operand_window_dims(self):
        others = self.inserted_dims + self.input_batching_dims
        return [d for d in range(len(self.inputs[0].shape)) if d not in others]

    def in_indices(self, window, component):
        """The point of the indices that holds one component of a window's start."""
        at = list(window)
        if self.vector_dim < len(self.indices.shape):
            at.insert(self.vector_dim, component)
        return tuple(at)

    def target(self, point):
        """The point of an input that a point of the updates goes to."""
        window = [point[d] for d in self.scatter_dims]
        target = [0] * len(self.inputs[0].shape)
        for component, d in enumerate(self.dims_to_operand):
            target[d] += self.indices.values[self.in_indices(window, component)]
        for d, batch in zip(self.input_batching_dims, self.indices_batching_dims, strict=True):
            target[d] += self.in_indices(window, 0)[batch]
        for d, source in zip(self.operand_window_dims, self.window_dims, strict=True):
            target[d] += point[source]
        return tuple(target)

    def window_of(self, point):
        return tuple(point[d] for d in self.scatter_dims)

    def dropped_windows(self):
        inside = self.inputs[0].values
        return {self.window_of(p) for p in self.updates[0].values if self.target(p) not in inside}

    def results(self, order=None):
        """Applies the points in `order`; by default, window after window."""
        dropped = self.dropped_windows()
        results = [dict(tensor.values) for tensor in self.inputs]
        for point in order or sorted(self.updates[0].values, key=self.window_of):
            if self.window_of(point) in dropped:
                continue
            at = self.target(point)
            for result, update, name in zip(results, self.updates, self.combiners, strict=True):
                result[at] = COMBINERS[name](result[at], update.values[point])
                if update.element == "ui64":
                    result[at] %= 2**64
        return [list(result.values()) for result in results]


def random_tensor(rng, shape, element):
    def number():
        value = rng.choice([-2, -1, 1, 2, 3])
        if element == "complex<f64>":
            return complex(value, rng.randint(-1, 1))
        return value % 2**64 if element == "ui64" else value

    return Tensor(shape, element, {point: number() for point in points(shape)})


def fill_indices(rng, scatter):
    """Each component is constant, steps along an axis of the windows, or follows no rule."""
    shape, update_shape = scatter.inputs[0].shape, scatter.updates[0].shape
    counts = [update_shape[d] for d in scatter.scatter_dims]
    lengths = dict(zip(scatter.operand_window_dims, scatter.window_dims, strict=True))
    slack = rng.choice([0, 0, 1])
    for component, d in enumerate(scatter.dims_to_operand):
        last = shape[d] - (update_shape[lengths[d]] if d in lengths else 1)
        start = rng.choice([0, rng.randint(-slack, last + slack)])
        step = rng.choice([0, 1, 1, 2, 2, -1, None, None])
        for window in points(counts):
            if step is None:
                value = rng.randint(-slack, last + slack)
            else:
                value = start + (step * window[component % len(window)] if window else 0)
            if scatter.indices.element == "ui8":
                value %= 256
            scatter.indices.values[scatter.in_indices(window, component)] = value
    scatter.indices.values = dict(sorted(scatter.indices.values.items()))


def random_scatter(rng, elements, index_elements):
    roles = rng.choices(["window", "inserted", "batch"], [4, 4, 1], k=rng.randint(0, 3))
    shape = [rng.randint(1, 3 if role == "batch" else 6) for role in roles]
    axes = {role: [d for d, r in enumerate(roles) if r == role] for role in roles}
    batch, windows = axes.get("batch", []), axes.get("window", [])
    dims_to_operand = [d for d in range(len(shape)) if d not in batch and rng.random() < 0.8]
    rng.shuffle(dims_to_operand)

    # An axis that counts windows is a batching axis of the input, or None.
    counting = batch + [None] * rng.choice([0, 0, 1, 1, 2])
    rng.shuffle(counting)
    counts = [rng.randint(1, 3) if d is None else shape[d] for d in counting]
    vector_dim = len(counts)
    indices_shape, indices_axes = list(counts), list(counting)
    if len(dims_to_operand) != 1 or rng.random() < 0.7:
        vector_dim = rng.randint(0, len(counts))
        indices_shape.insert(vector_dim, len(dims_to_operand))
        indices_axes.insert(vector_dim, None)

    window_dims = sorted(rng.sample(range(len(counts) + len(windows)), len(windows)))
    update_shape = list(counts)
    for at, d in zip(window_dims, windows, strict=True):
        update_shape.insert(at, rng.randint(1, min(shape[d], 3)))

    types = rng.choices(elements, k=rng.choice([1, 1, 1, 2]))
    names = list(COMBINERS)
    scatter = Scatter(
        inputs=[random_tensor(rng, shape, element) for element in types],
        indices=Tensor(indices_shape, rng.choice(index_elements), {}),
        updates=[random_tensor(rng, update_shape, element) for element in types],
        combiners=[rng.choice(names[:4] if "complex" in t else names) for t in types],
        window_dims=window_dims,
        inserted_dims=axes.get("inserted", []),
        input_batching_dims=batch,
        indices_batching_dims=[indices_axes.index(d) for d in batch],
        dims_to_operand=dims_to_operand,
        vector_dim=vector_dim,
    )
    fill_indices(rng, scatter)
    return scatter
