"""Facts about this machine, for the report and for choosing code."""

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
