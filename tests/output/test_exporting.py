"""Exports against the engine, on evolved genomes."""

import json
import math
import runpy
import subprocess
import sys

import numpy as np
import pytest

import neurodev
from neurodev import InputError
from neurodev.experiment.registry import registry
from support import Waves, cli, wave

ENCODINGS = [(name, {}) for name in registry().names("encoding")]
ENCODINGS += [("cgpann", {"recurrence": 0.3, "functions": ["sigmoid", "relu", "steep", "bipolar"]})]


@pytest.mark.parametrize(("encoding", "settings"), ENCODINGS)
def test_the_python_controller_computes_what_the_engine_does(encoding, settings):
    task = Waves(updates=2)
    run = neurodev.run(
        encoding, task, plasticity="sham:modulated", budget=700, settings={"encoding": settings}
    )
    neurodev.replay(run.out, trace="trace.csv", components=[task])
    assert not neurodev.export(run.out, "python", out="controller.py", components=[task]).snapshot
    controller = runpy.run_path("controller.py")["Controller"]()
    outputs = [controller.act([wave(step, i, math.sin) for i in range(3)]) for step in range(30)]
    np.testing.assert_allclose(
        outputs, np.loadtxt("trace.csv", delimiter=",", skiprows=1)[:, 1:], 1e-7, 1e-9
    )


def test_a_pole_controller_needs_only_the_standard_library_and_gives_the_traced_force():
    run = neurodev.run("cgpann", "double-pole", settings={"task.steps": 500})
    neurodev.replay(run.out, trace="trace.csv")
    *state, force = np.loadtxt("trace.csv", delimiter=",", skiprows=1)[100, 1:].tolist()
    source = (
        f"{cli('export', run.out, '--format', 'python').stdout}\nprint(Controller().act({state}))"
    )
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", source], capture_output=True, text=True
    )
    assert float(done.stdout) == pytest.approx(force)


def test_a_plastic_champion_is_clearly_a_snapshot_and_json_has_both_moments():
    run = neurodev.run("dense", "single-pole", plasticity="hebbian", settings={"task.steps": 200})
    for kind in ("python", "dot"):
        born, dead = (neurodev.export(run.out, kind, at=at) for at in ("birth", "death"))
        assert "frozen snapshot of a plastic champion, at death (step 200)" in dead.text
        assert "at birth" in born.snapshot
    content = json.loads(neurodev.export(run.out).text)
    born, dead = ([each["weight"] for each in content[at]["synapses"]] for at in ("birth", "death"))
    assert abs(np.subtract(born, dead)).sum() == pytest.approx(run.weight_change)
    assert 0 <= content["genes"]["hebbian.rate"][0] <= 0.1
    assert neurodev.export(run.out, "dot").text.count("->") == len(dead) + 1


def test_bad_requests_are_refused_and_overwrite_nothing():
    out = neurodev.run("dense", "single-pole", budget=5).out
    with pytest.raises(InputError, match="Did you mean 'python'"):
        neurodev.export(out, "pyton")
    with pytest.raises(InputError, match="part of a run"):
        neurodev.export(out, out=out / "run.json")


def test_after_an_edit_only_a_champion_that_behaves_the_same_is_exported():
    def fade(change):
        members = {"name": "fade", "change": change, "__module__": __name__}
        return [type("Fade", (neurodev.SynapticRule,), members)()]

    original = fade(lambda self, synapse, genes: -0.01 * synapse.weight)
    reworded = fade(lambda self, synapse, genes: synapse.weight * -0.01)
    different = fade(lambda self, synapse, genes: -0.02 * synapse.weight)
    out = neurodev.run("dense", "single-pole", plasticity=original, budget=5).out
    assert neurodev.replay(out, components=reworded).changed_components == ["fade"]
    assert neurodev.export(out, components=reworded) == neurodev.export(out, components=original)
    with pytest.raises(InputError, match="now behaves differently"):
        neurodev.export(out, components=different)
