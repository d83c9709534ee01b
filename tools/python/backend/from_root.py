"""A build backend that builds the project at the repository's root."""

import importlib
import os
from pathlib import Path

os.chdir(Path(__file__).resolve().parents[3])


def __getattr__(hook: str) -> object:
    return getattr(importlib.import_module("scikit_build_core.build"), hook)
