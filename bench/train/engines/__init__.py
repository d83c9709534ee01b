"""The contenders' own code. Each module is imported by its contender's process alone.

A row's value is the expectation of the sum of Z on all qubits.
"""

from collections.abc import Callable

from bench.cases import Table

# From a table to each row's value, and its derivatives by the row's columns.
Step = Callable[[Table], tuple[Table, Table]]
