"""No test uses the user's cache, or depends on what an earlier one has compiled."""

import os
import signal
from pathlib import Path

import pytest

os.environ["QVMAP_NO_CACHE"] = "1"
# A shell's background job ignores Ctrl-C, and so would the children that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def private_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Turns the cache on, empty and in a folder of the test's own, for its children too."""
    import qvmap

    monkeypatch.setenv("QVMAP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("QVMAP_NO_CACHE")
    monkeypatch.delenv("QVMAP_CACHE_MIB", raising=False)
    qvmap.cache_clear()
    return tmp_path / "cache"
