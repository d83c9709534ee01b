"""Needs JAX, so the stage that has Catalyst runs it."""

import pytest
from gpu_stand_ins import SITE

from bench.cases import select_cases
from bench.engine import Options
from bench.gpu import gradients
from bench.gpu.contenders import OURS, PEERS
from bench.gpu.measure import measure

pytest.importorskip("jax")


def test_jax_agrees_with_qvmap():
    cases = select_cases(["qaoa-2x3", "qft-2x3"])
    contenders = [OURS, *(peer for peer in PEERS if peer.name == "jax")]
    *_, findings = measure(SITE, cases, contenders, Options(2, repeats=1), ["calls"], print)
    assert [race.result.failures for race in findings.races] == [{}, {}]
    assert all(race.result.timings["jax"].distance < 1e-12 for race in findings.races)


def test_jax_has_the_same_gradients():
    from bench.gpu.engines.jax_vmap import JaxVmap

    cases = select_cases(["hea-2x3"])
    peer = JaxVmap("f64", Options(2), SITE).gradients(cases)
    [finding] = gradients.measure(SITE, cases, ["f64"], peer)
    assert finding.peer_seconds and not finding.has_failed
