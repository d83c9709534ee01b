"""A peer's source archive, and libraries that are compiled from it for this CPU."""

import hashlib
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fcntl import LOCK_EX, flock
from pathlib import Path

from bench.engine import BUILD
from bench.machine import cpu_field

_COMPILER = ["g++", "-O3", "-fopenmp", "-shared", "-fPIC"]
_SUFFIXES = {".h", ".hpp", ".cpp"}


class Source:
    """The archive that NAME-source.txt pins."""

    def __init__(self, name: str) -> None:
        self._pin = Path(__file__).with_name(f"{name}-source.txt")
        self.version = self._pin.read_text().split("==")[1].split()[0]
        self._folder = BUILD / "peers" / f"{name}-{self.version}"
        self.root = self._folder / "source"

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """The processes that share a case's rows start together."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "lock").open("w") as lock:
            flock(lock, LOCK_EX)
            yield

    def files(self, pattern: str) -> list[Path]:
        self._fetch()
        return sorted(self.root.glob(pattern))

    def _fetch(self) -> None:
        with self._alone():
            if self.root.exists():
                return
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
                package = self._pin.read_text().split("==")[0].split()[-1]
                download = ["download", "--no-deps", f"--no-binary={package}", "--dest", scratch]
                subprocess.run([*pip, *download, "-r", self._pin], stdout=sys.stderr, check=True)
                unpacked = Path(scratch, "source")
                with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                    for member in archive:
                        path = unpacked.joinpath(*Path(member.name).parts[1:])
                        if path.suffix in _SUFFIXES and (file := archive.extractfile(member)):
                            path.parent.mkdir(parents=True, exist_ok=True)
                            path.write_bytes(file.read())
                unpacked.rename(self.root)

    def library(self, name: str, options: Sequence[str], units: Sequence[str]) -> Path:
        """NAME.so, from the text of each translation unit. Equal ones are compiled once."""
        # -march=native ties a library to this CPU, and a build folder can outlive the machine.
        recipe = f"{_COMPILER}{options}{units}{cpu_field('model name')}{cpu_field('flags')}"
        library = self._folder / hashlib.sha256(recipe.encode()).hexdigest()[:12] / f"{name}.so"
        self._fetch()
        with self._alone():
            if not library.exists():
                print(f"bench: compiling {library.name} from {self._folder.name}", file=sys.stderr)
                library.parent.mkdir(exist_ok=True)
                paths = [library.with_name(f"{number}.cc") for number in range(len(units))]
                for path, text in zip(paths, units, strict=True):
                    path.write_text(text)
                partial = library.with_suffix(".partial")
                subprocess.run([*_COMPILER, *options, *paths, "-o", partial], check=True)
                partial.rename(library)
        return library
