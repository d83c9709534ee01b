"""Pickles, which every later release opens. docs/compatibility.md has the promise."""

from typing import Any

from .errors import UnsupportedError

VERSION = 1
"""Of every state. When a field changes, raise it, and let `read_state` migrate the older ones."""

State = tuple[int, dict[str, Any]]


def read_state(owner: object, state: State) -> dict[str, Any]:
    if state[0] > VERSION:
        raise UnsupportedError(
            f"this {type(owner).__name__} was pickled in format {state[0]}, and this qvmap reads "
            f"up to {VERSION}; open it with a newer one"
        )
    return state[1]


class Stored:
    """Pickled as a version and named fields. Pickles name the class, so it stays in its module."""

    __slots__ = ()

    def _store(self) -> dict[str, Any]:
        """By default, all attributes."""
        state: Any = object.__getstate__(self)
        parts = state if isinstance(state, tuple) else (state,)
        return {name: value for part in parts if part for name, value in part.items()}

    def _restore(self, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def __getstate__(self) -> State:
        return VERSION, self._store()

    def __setstate__(self, state: State) -> None:
        self._restore(read_state(self, state))
