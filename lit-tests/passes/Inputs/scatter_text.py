"""Writes a scatter as MLIR: as one op, or as the loop over a table that Catalyst makes of it."""

import itertools

FLOAT_OPS = {
    "add": "addf",
    "subtract": "subf",
    "multiply": "mulf",
    "minimum": "minimumf",
    "maximum": "maximumf",
}
PRINTERS = {"f64": "F64", "i32": "I32", "ui64": "I64", "complex<f64>": "C64"}


def tensor_type(shape, element):
    return "tensor<" + "".join(f"{extent}x" for extent in shape) + element + ">"


def literal(shape, values, element):
    if not shape:
        value = next(values)
        if element == "complex<f64>":
            return f"({value.real}, {value.imag})"
        return str(float(value) if element == "f64" else value)
    return "[" + ", ".join(literal(shape[1:], values, element) for _ in range(shape[0])) + "]"


class Function:
    """A function without arguments. An operand is a pair of its name and its type."""

    def __init__(self):
        self.lines = []
        self.numbers = itertools.count()

    def emit(self, text):
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name

    def index(self, number):
        return self.emit(f"index.constant {number}")

    def constant(self, tensor):
        kind = tensor_type(tensor.shape, tensor.element)
        if not tensor.values:
            return self.emit(f"tensor.empty() : {kind}"), kind
        if not tensor.element.startswith("ui"):
            text = literal(tensor.shape, iter(tensor.values.values()), tensor.element)
            return self.emit(f"arith.constant dense<{text}> : {kind}"), kind
        # arith has no unsigned constants.
        signless, names = tensor.element[1:], {}
        for value in sorted(set(tensor.values.values())):
            number = self.emit(f"arith.constant {value} : {signless}")
            names[value] = self.emit(
                f"builtin.unrealized_conversion_cast {number} : {signless} to {tensor.element}"
            )
        elements = ", ".join(names[value] for value in tensor.values.values())
        return self.emit(f"tensor.from_elements {elements} : {kind}"), kind

    def hidden(self, tensor, dynamic_axes=()):
        """The pass sees neither the values behind a tensor.cast, nor the extents that it erases."""
        name, kind = self.constant(tensor)
        shape = ["?" if d in dynamic_axes else extent for d, extent in enumerate(tensor.shape)]
        cast = tensor_type(shape, tensor.element)
        return self.emit(f"tensor.cast {name} : {kind} to {cast}"), cast

    def print(self, operand, element):
        name, kind = operand
        unranked = f"tensor<*x{element}>"
        cast = self.emit(f"tensor.cast {name} : {kind} to {unranked}")
        self.lines.append(f"func.call @printMemref{PRINTERS[element]}({cast}) : ({unranked}) -> ()")

    def text(self, name):
        return "\n".join([f"func.func @{name}() {{", *self.lines, "return", "}"])


def write_op(f, scatter, inputs, indices, updates):
    names, kinds = zip(*inputs, indices, *updates, strict=True)
    count = len(inputs)
    elements = [f"tensor<{tensor.element}>" for tensor in scatter.inputs]
    arguments = ", ".join(f"%a{i}: {kind}" for i, kind in enumerate(elements * 2))
    f.lines.append(f"""%r:{count} = "stablehlo.scatter"({", ".join(names)}) <{{
      scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = {scatter.window_dims},
        inserted_window_dims = {scatter.inserted_dims},
        input_batching_dims = {scatter.input_batching_dims},
        scatter_indices_batching_dims = {scatter.indices_batching_dims},
        scatter_dims_to_operand_dims = {scatter.dims_to_operand},
        index_vector_dim = {scatter.vector_dim}>}}> ({{ ^bb0({arguments}):""")
    results = [
        f"%a{count + i}"
        if name == "set"
        else f.emit(f'"stablehlo.{name}"(%a{i}, %a{count + i}) : ({kind}, {kind}) -> {kind}')
        for i, (name, kind) in enumerate(zip(scatter.combiners, elements, strict=True))
    ]
    f.lines.append(f'"stablehlo.return"({", ".join(results)}) : ({", ".join(elements)}) -> ()')
    f.lines.append(f"}}) : ({', '.join(kinds)}) -> ({', '.join(kinds[:count])})")
    return [(f"%r#{i}", kinds[i]) for i in range(count)]


def write_target(f, scatter, indices, point):
    window = [point[d] for d in scatter.scatter_dims]
    coordinates = dict(zip(scatter.operand_window_dims, scatter.window_dims, strict=True))
    target = []
    for d in range(len(scatter.inputs[0].shape)):
        coordinate = point[coordinates[d]] if d in coordinates else f.index(0)
        if d in scatter.input_batching_dims:
            batch = scatter.indices_batching_dims[scatter.input_batching_dims.index(d)]
            coordinate = scatter.in_indices(window, None)[batch]
        total = f.emit(f"index.casts {coordinate} : index to i32")
        if d in scatter.dims_to_operand:
            at = scatter.in_indices(window, f.index(scatter.dims_to_operand.index(d)))
            start = f.emit(f"tensor.extract {indices[0]}[{', '.join(at)}] : {indices[1]}")
            total = f.emit(f"arith.addi {start}, {total} : i32")
        target.append(f.emit(f"arith.index_cast {total} : i32 to index"))
    return ", ".join(target)


def write_loop(f, scatter, inputs, indices, updates, rows):
    """For f64 elements and i32 indices. The table's rows are points of the updates."""
    rank, count = len(rows[0]), len(inputs)
    table_type = tensor_type([len(rows), rank], "index")
    row_type = tensor_type([rank], "index")
    table = f.emit(f"arith.constant dense<{[list(row) for row in rows]}> : {table_type}")
    carried = ", ".join(f"%t{i} = {name}" for i, (name, _) in enumerate(inputs))
    kinds = ", ".join(kind for _, kind in inputs)
    bounds = f"{f.index(0)} to {f.index(len(rows))} step {f.index(1)}"
    f.lines.append(f"%r:{count} = scf.for %i = {bounds} iter_args({carried}) -> ({kinds}) {{")
    row = f.emit(
        f"tensor.extract_slice {table}[%i, 0] [1, {rank}] [1, 1] : {table_type} to {row_type}"
    )
    point = [f.emit(f"tensor.extract {row}[{f.index(d)}] : {row_type}") for d in range(rank)]
    target = write_target(f, scatter, indices, point)
    results = []
    for i, ((_, kind), update) in enumerate(zip(inputs, updates, strict=True)):
        new = f.emit(f"tensor.extract {update[0]}[{', '.join(point)}] : {update[1]}")
        old = f.emit(f"tensor.extract %t{i}[{target}] : {kind}")
        if scatter.combiners[i] != "set":
            new = f.emit(f"arith.{FLOAT_OPS[scatter.combiners[i]]} {old}, {new} : f64")
        results.append(f.emit(f"tensor.insert {new} into %t{i}[{target}] : {kind}"))
    f.lines += [f"scf.yield {', '.join(results)} : {kinds}", "}"]
    return [(f"%r#{i}", kind) for i, (_, kind) in enumerate(inputs)]


def module(functions):
    calls = [f"func.call @case{i}() : () -> ()" for i in range(len(functions))]
    return "\n".join(
        [
            *(
                f"func.func private @printMemref{suffix}(tensor<*x{element}>)"
                " attributes {llvm.emit_c_interface}"
                for element, suffix in PRINTERS.items()
            ),
            *(f.text(f"case{i}") for i, f in enumerate(functions)),
            *("func.func @main() {", *calls, "return", "}"),
        ]
    )
