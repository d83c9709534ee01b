"""Times one contender on one case. The arguments: CONTENDER SETTING RESULT NODES LAYERS SEED."""

import json
import sys
import time
from dataclasses import replace

from bench.tensor.contenders import CONTENDERS
from bench.tensor.graphs import Case


def main() -> None:
    name, setting, result, *sizes = sys.argv[1:]
    case, run = Case(result, *map(int, sizes)), CONTENDERS[name].run
    # Imports, and code that a library compiles at its first call, are not timed.
    run(replace(case, nodes=8), setting)
    start = time.process_time()
    outcome = run(case, setting)
    seconds, again = time.process_time() - start, None
    if outcome.again:
        start = time.process_time()
        outcome.again()
        again = time.process_time() - start
    value = [outcome.value.real, outcome.value.imag]
    print(json.dumps({"value": value, "width": outcome.width, "seconds": seconds, "again": again}))


if __name__ == "__main__":
    main()
