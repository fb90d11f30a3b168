"""From what users type to checked components."""

from pathlib import Path

import pytest

import neurodev
from neurodev import InputError, Needs, SynapticRule
from neurodev.experiment.config import merge, parse_assignments, read_config
from neurodev.experiment.resolve import resolve
from support import Waves, builtin

MAIN = {"encoding": "pcgpann", "task": "double-pole"}
CLEAN = """budget = 100000
# réglages
[encoding]
name = "dense"
hidden = [4]
[task]
name = "double-pole"
start_angle = 1
"""


def resolved(*assignments, objects=()):
    return resolve(merge(MAIN, parse_assignments(assignments)), objects)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("encoding=pcgpan", "Unknown encoding 'pcgpan'. Did you mean 'pcgpann'"),
        ("task=doublepole", "Did you mean 'double-pole'"),
        ("plasticity=structural", "Did you mean 'structural-mutation'"),
        ("plasticity=none+structural-mutation", "or 'none' alone"),
        ("task.step=5", "Unknown task setting 'step'. Did you mean 'steps'"),
        ("tsak.steps=5", "Unknown section 'tsak'. Did you mean 'task'"),
        ("sead=5", "Did you mean 'seed'"),
        ("steps=5", "Did you mean 'task.steps'"),
        ("task.steps=0", "task.steps cannot be 0: it should be greater than or equal to 1"),
        ("task.steps=2.5", "task.steps cannot be 2.5"),
        ("task.steps=true", "task.steps cannot be True"),
        ("task.track_limit=nan", "finite"),
        ("task.start_angle=40", r"start_angle \(40\) is beyond task.angle_limit \(36\)"),
        ("engine.precision=float23", "Did you mean 'float32'"),
        ("structural-mutation.kinds=[weights]", "Did you mean 'weight'"),
        ("structural-mutation.kinds=[]", "at least 1 item"),
        ("task.preset=khan", "Did you mean 'khan2010'"),
        ("preset=gomez", "Did you mean 'gomez2008'"),
        ("encoding.rows=9999", "past the limit"),
        ("encoding.arity=1000000000", "past the limit"),
        ("seed=-1", "seed cannot be -1"),
        ("task.steps", "takes SECTION.KEY=VALUE"),
        ("engine=fast", "is a section"),
    ],
)
def test_bad_input_names_the_cause_and_the_nearest_choice(assignment, message):
    with pytest.raises(InputError, match=message):
        resolved(assignment)


def test_settings_of_a_rule_that_is_not_used_are_not_ignored():
    with pytest.raises(InputError, match="not in this run's plasticity"):
        resolved("plasticity=none", "structural-mutation.threshold=0")


def test_each_encoding_has_its_default_plasticity():
    assert resolved().plasticity == "structural-mutation"
    assert (
        resolved("encoding=cgpann").plasticity == resolved("plasticity=none").plasticity == "none"
    )


def test_a_setting_wins_over_a_preset_in_any_order():
    experiment = resolved("task.force=continuous", "task.preset=khan2010")
    assert (experiment.task.force, experiment.task.starts) == ("continuous", "zero")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("100000", "1e5"),
        CLEAN.replace("double-pole", "Double_Pole").replace("[task]", "[Task]"),
        CLEAN.replace("start_angle", "start-angle"),
    ],
)
def test_a_config_as_people_save_it_equals_the_clean_one(text):
    Path("my config.toml").write_bytes(text.encode())
    expected = resolved("encoding=dense", "encoding.hidden=[4]", "task.start_angle=1")
    assert resolve(merge(read_config(Path("my config.toml")))) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[task\n", "not valid TOML.*line 1"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode() + b"start-angle = 2", "the same setting"),
        (b"", "Which encoding"),
        (None, "No such file"),
    ],
)
def test_a_broken_config_is_refused_before_anything_is_written(content, message):
    if content is not None:
        Path("config.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        neurodev.run(config="config.toml", out="run")
    assert not Path("run").exists()


class Bounded(SynapticRule):
    name = "bounded"

    def engine_defaults(self):
        return {"weight_limit": 3.0}

    def change(self, synapse, genes):
        return 0.0


def test_components_supply_engine_defaults_and_a_conflict_is_refused():
    class Wider(Waves):
        def engine_defaults(self):
            return {"weight_limit": 5.0}

    objects = [Bounded(), Wider()]
    assert resolved("plasticity=bounded", objects=objects).engine.weight_limit == 3
    both = "plasticity=bounded", "task=waves"
    with pytest.raises(InputError, match=r"'bounded' wants engine.weight_limit=3.0, and 'waves'"):
        resolved(*both, objects=objects)
    assert resolved(*both, "engine.weight_limit=4", objects=objects).engine.weight_limit == 4


def test_a_rule_that_needs_a_teacher_is_refused_by_name():
    class Taught(Bounded):
        def needs(self):
            return Needs(teaching=True)

    with pytest.raises(InputError, match="'bounded' needs a teaching signal, and 'double-pole'"):
        resolved("plasticity=bounded", objects=[Taught()])


def test_a_search_that_needs_more_is_refused_with_those_that_work():
    class Gradient(type(builtin("random"))):
        name = "gradient"
        requires = ("bounds",)

    with pytest.raises(InputError, match=r"needs `bounds`.*work with it: .*one-plus-lambda"):
        resolved("search=gradient", objects=[Gradient()])
    assert resolved("search=gradient", "encoding=dense", objects=[Gradient()]).search == Gradient()
