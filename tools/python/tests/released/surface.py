"""The public names of a module and of its classes. As a script, it lists those of all modules."""

import importlib
import inspect

MODULES = ["qvmap", *(f"qvmap.{n}" for n in ["catalyst", "jax", "pennylane", "qiskit", "torch"])]
_NOT_OPERATORS = {"__init__", "__init_subclass__", "__getstate__", "__setstate__", "__repr__"}
# Only the package makes these.
_NOT_CONSTRUCTED = {"ComplexInput", "Function", "Observable", "Program", "QJIT", "Value"}


def signature(function):
    """Without annotations."""
    whole = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in whole.parameters.values()]
    return str(inspect.Signature(bare))


def members(kind):
    for base in (base for base in kind.__mro__ if base.__module__.startswith("qvmap")):
        for name in [*vars(base), *inspect.get_annotations(base)]:
            value = getattr(kind, name, None)
            if inspect.isfunction(value) or inspect.ismethod(value):
                is_operator = name.endswith("__") and name not in _NOT_OPERATORS
                is_maker = name == "__init__" and kind.__name__ not in _NOT_CONSTRUCTED
                if is_operator or is_maker or not name.startswith("_"):
                    yield name, "" if is_operator and name != "__call__" else signature(value)
            elif not name.startswith("_"):
                yield name, ""


def surface(module_name):
    """Each name's signature, or else ''."""
    module = importlib.import_module(module_name)
    found = {}
    for name in module.__all__:
        value, path = getattr(module, name), f"{module_name}.{name}"
        found[path] = signature(value) if inspect.isfunction(value) else ""
        if isinstance(value, type):
            found |= {f"{path}.{member}": text for member, text in members(value)}
        if isinstance(value, type) and issubclass(value, BaseException):
            found |= {f"{path}<{base.__name__}": "" for base in value.__mro__[1:-3]}
        if isinstance(value, dict):
            found |= {f"{path}[{key}]": "" for key in value}
    return found


if __name__ == "__main__":
    print(*sorted(name + text for m in MODULES for name, text in surface(m).items()), sep="\n")
