import sys

import numpy as np
import qvmap

circuit, table, out, _ = sys.argv[1:]
np.save(out, qvmap.compile(circuit, device="cpu").probs(np.load(table)))
