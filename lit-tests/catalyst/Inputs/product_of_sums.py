"""Prints a circuit that measures the product of a X + b Z on each of N wires."""

import sys

count = int(sys.argv[1])
print("!reg = !quantum.reg\n!bit = !quantum.bit\n!obs = !quantum.obs")
print("func.func @f(%weights: tensor<2xf64>) -> f64 {")
print(f'%r = "quantum.alloc"() {{nqubits_attr = {count}}} : () -> !reg')
for i in range(count):
    print(f'%q{i} = "quantum.extract"(%r) {{idx_attr = {i}}} : (!reg) -> !bit')
    for letter in "XZ":
        name = f"#quantum<named_observable Pauli{letter}>"
        print(f'%{letter}{i} = "quantum.namedobs"(%q{i}) {{type = {name}}} : (!bit) -> !obs')
    print(f'%s{i} = "quantum.hamiltonian"(%weights, %X{i}, %Z{i})')
    print("    : (tensor<2xf64>, !obs, !obs) -> !obs")
sums = ", ".join(f"%s{i}" for i in range(count))
print(f'%p = "quantum.tensor"({sums}) : ({", ".join(["!obs"] * count)}) -> !obs')
print('%e = "quantum.expval"(%p) : (!obs) -> f64\nreturn %e : f64\n}')
