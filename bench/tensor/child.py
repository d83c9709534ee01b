"""Times one contender on one case. The arguments: CONTENDER SETTING RESULT NODES LAYERS SEED."""

import json
import resource
import sys
from dataclasses import replace

from bench.tensor.contenders import CONTENDERS
from bench.tensor.graphs import Case


def _busy_seconds() -> float:
    """Under a limit on the processor's time, time.process_time moves only by whole ticks."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    name, setting, result, *sizes = sys.argv[1:]
    case, run = Case(result, *map(int, sizes)), CONTENDERS[name].run
    # Imports, and code that a library compiles at its first call, are not timed.
    run(replace(case, nodes=8), setting)
    start = _busy_seconds()
    outcome = run(case, setting)
    seconds, again = _busy_seconds() - start, None
    if outcome.again:
        start = _busy_seconds()
        outcome.again()
        again = _busy_seconds() - start
    value = [outcome.value.real, outcome.value.imag]
    print(json.dumps({"value": value, "width": outcome.width, "seconds": seconds, "again": again}))


if __name__ == "__main__":
    main()
