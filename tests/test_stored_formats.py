"""Folders as each format's first release wrote them. They are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

import neurodev
from neurodev import Array
from neurodev.compiler.fingerprint import source_fingerprint
from support import ROOT

FORMATS = sorted((ROOT / "tests" / "fixtures").glob("format-*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(request):
    """A later release has other digests of its components' code, and must cope."""
    shutil.copytree(request.param, "stored")
    for path in Path("stored").rglob("*.json"):
        path.write_text(path.read_text().replace('"code": "', '"code": "0'))
    return Path("stored")


def test_a_stored_run_opens_whole(stored):
    run = stored / "run"
    result = json.loads((run / "result.json").read_text())
    assert neurodev.resume(run).evaluations == result["evaluations"]
    replayed = neurodev.replay(run)
    assert (replayed.fitness, replayed.weight_change) == (
        result["fitness"],
        result["weight_change"],
    )
    assert replayed.edits.live == result["edits"]["live"]
    assert json.loads(neurodev.export(run).text)["death"]["synapses"]
    assert neurodev.assess(run).measures["held_out"] == result["held_out"]


def test_a_stored_study_opens_whole(stored):
    results = map(json.loads, map(Path.read_text, stored.glob("study/runs/*/*/result.json")))
    assessed = neurodev.assess(stored / "study").runs
    assert len(assessed) == 4
    assert sorted(run.measures["held_out"] for run in assessed) == sorted(
        each["held_out"] for each in results
    )
    page = neurodev.report(stored / "study").page.read_text(encoding="utf-8")
    assert page.count("A champion of") == 2


class Probe(neurodev.SynapticRule):
    name = "probe"

    @property
    def rate(self):
        return sum(0.5**n for n in range(3))

    def change(self, synapse, genes):
        def scaled(weight: Array) -> Array:
            return self.rate * weight

        return scaled(synapse.weight)


def test_a_code_digest_is_the_same_under_every_python_and_numpy():
    assert (
        source_fingerprint(Probe).digest[:16] == "d7a046979cd75071"
    )  # as found under 3.11 and 3.13
