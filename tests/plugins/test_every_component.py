"""Promises that hold for everything in the registry."""

import pytest

import neurodev
from neurodev.registry import registry
from support import saved_state

names = registry().names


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
