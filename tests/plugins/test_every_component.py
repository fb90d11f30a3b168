"""Promises that hold for everything in the registry."""

import numpy as np
import pytest

import neurodev
from neurodev.registry import registry
from support import builtin, saved_state

names = registry().names


@pytest.mark.parametrize("name", names("encoding"))
def test_an_encoding_is_deterministic_and_leaves_its_genomes_alone(name):
    space = builtin(name).space(neurodev.Blueprint(3, 2, 2.0, True, 1, 1, 1))
    genomes = space.sample(5, np.random.default_rng(1))
    genomes.flags.writeable = False
    children = [space.mutate(genomes, np.random.default_rng(2)) for _ in range(2)]
    np.testing.assert_array_equal(*children)
    assert children[0].shape == genomes.shape
    assert (children[0] != genomes).any()
    assert np.abs(space.develop(genomes).weight).max() <= 2


@pytest.mark.parametrize("search", names("search"))
def test_a_run_extended_in_steps_equals_one_with_the_whole_budget(search):
    options = {"search": search, "plasticity": "structural-mutation", "keep_going": True}
    options["settings"] = {"task.steps": 300}
    neurodev.run("dense", "single-pole", budget=1303, out="whole", **options)
    neurodev.run("dense", "single-pole", budget=2, out="steps", **options)
    for budget in (7, 530, 531, 1303):
        assert neurodev.resume("steps", budget=budget).evaluations == budget
    assert saved_state("steps") == saved_state("whole")


@pytest.mark.parametrize("name", [*names(), "engine"])
def test_every_setting_is_described(name):
    description = neurodev.describe(name)
    assert description.summary
    assert all(setting.description for setting in description.settings)
