"""Facts about this machine, for the report and for choosing code."""

import ctypes
import gc
import platform
from pathlib import Path


def cpu_field(name: str) -> str:
    """A field of /proc/cpuinfo, or "" on an architecture that lacks it."""
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == name:
            return value.strip()
    return ""


def cpu_model() -> str:
    """With the family and model numbers, as a virtual machine often hides the marketing name."""
    if name := cpu_field("model name"):
        return f"{name} (family {cpu_field('cpu family')}, model {cpu_field('model')})"
    return platform.machine()


def status_field(name: str) -> int:
    """A number of this process's /proc/self/status."""
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields[name].split()[0])


class PeakMemory:
    """How far this process's resident memory has risen since now."""

    def __init__(self) -> None:
        gc.collect(1)
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
        self._start = status_field("VmRSS")

    def growth(self) -> int:
        return 1024 * max(0, status_field("VmHWM") - self._start)
