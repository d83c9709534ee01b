"""Results that are read by name. They are no tuples, so that later releases can add fields."""

from typing import Any, NoReturn, dataclass_transform

from ._stored import Stored


@dataclass_transform(kw_only_default=True)
class Fields(Stored):
    """As a frozen dataclass of keywords, whose making would slow the package's import."""

    def __init_subclass__(cls) -> None:
        cls.__module__ = "qvmap"

    def __init__(self, **given: Any) -> None:
        kind = type(self)
        for name in kind.__annotations__:
            if name not in given and not hasattr(kind, name):
                raise TypeError(f"{kind.__name__} needs the field {name!r}")
            vars(self)[name] = given.pop(name) if name in given else getattr(kind, name)
        if given:
            raise TypeError(f"{kind.__name__} has no field {next(iter(given))!r}")

    def _restore(self, fields: dict[str, Any]) -> None:
        """A field that is newer than the pickle takes its default."""
        Fields.__init__(self, **fields)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"
