"""An object in a process of its own, which answers pickled calls over its standard streams.

Not multiprocessing, which would give a child of another environment the parent's sys.path.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from bench.engine import BUILD


def allowed_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


class Child:
    """The parent's handle on an instance of `served`, a name such as "module:Class"."""

    def __init__(
        self, python: Path, served: str, cores: Sequence[int], variables: Mapping[str, str]
    ) -> None:
        paths = [BUILD.parent, BUILD / "python", *filter(None, [os.getenv("PYTHONPATH")])]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, paths)),
            "JAX_PLATFORMS": "cpu",
            "JAX_ENABLE_COMPILATION_CACHE": "false",
            **variables,
        }
        self._process = subprocess.Popen(
            [python, "-P", "-m", "bench.child", served, *map(str, cores)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            # Ctrl-C is the parent's to handle, and a peer's compiler must end with the peer.
            start_new_session=True,
        )

    @property
    def is_closed(self) -> bool:
        return self._process.returncode is not None

    def send(self, method: str, *arguments: object) -> None:
        assert self._process.stdin
        try:
            pickle.dump((method, arguments), self._process.stdin)
            self._process.stdin.flush()
        except BrokenPipeError:
            raise self._ended() from None

    def receive(self, seconds: float | None = None) -> Any:
        """Raises the child's error. One that does not answer in time is ended: a TimeoutError."""
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], seconds)[0]:
            self.close()
            raise TimeoutError(f"no answer in {seconds:.3g} s")
        try:
            error, answer = pickle.load(self._process.stdout)
        except EOFError:
            raise self._ended() from None
        if error:
            raise RuntimeError(error)
        return answer

    def ask(self, method: str, *arguments: object) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def _ended(self) -> RuntimeError:
        self._process.communicate()
        status = self._process.returncode
        return RuntimeError(f"its process ended with {status}; the cause is on stderr")

    def close(self) -> None:
        if not self.is_closed:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()


def _serve(served: str, *cores: str) -> None:
    os.sched_setaffinity(0, map(int, cores))
    orders, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a peer may print
    instance = resolve_name(served)()
    while orders.peek(1):
        method, arguments = pickle.load(orders)
        answer: tuple[str | None, object]
        try:
            answer = None, getattr(instance, method)(*arguments)
        except Exception as error:  # a peer may raise anything
            answer = f"{type(error).__name__}: {error}", None
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
