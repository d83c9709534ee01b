"""Stand-ins for the training benchmark's peers."""

import os

import numpy as np
from engines_for_tests import Plain

from bench.engine import Options

VERSION = "a stand-in"


def parameter_shift(circuit, settings):
    diagonal = [circuit.qubits - 2 * index.bit_count() for index in range(2**circuit.qubits)]

    def values(table):
        job = Plain("f64", Options(1)).prepare(circuit, table, {})
        job.run()
        return job.results() @ diagonal

    def step(table):
        shifts = np.pi / 2 * np.eye(circuit.columns)
        gradients = np.transpose([values(table + s) - values(table - s) for s in shifts]) / 2
        match settings.get("fault"):
            case "gradient":
                gradients[-1, -1] += 1e-8
            case "no gradient":
                gradients = gradients[:, :0]
            case "crash":
                os._exit(3)
        print("chatter on stdout")
        return values(table), gradients

    return step
