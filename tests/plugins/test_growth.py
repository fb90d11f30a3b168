"""`axon-growth`, `activity-growth` and `floreano`."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import neurodev
from neurodev import Blueprint, Synapse
from neurodev.evolution.saved_champion import SavedChampion
from neurodev_plugins.encodings.axon_growth import Cells
from support import builtin


@pytest.mark.parametrize(("forks", "reached"), [(0, [0, 0, 0]), (1, [1, 0, 1])])
def test_an_axon_reaches_what_lies_at_the_ends_of_its_branches(forks, reached):
    space = (
        builtin("axon-growth").replace(rows=0, forks=forks, reach=0.05).space(Blueprint(1, 3, 5.0))
    )
    # From (0.5, 0) up by 0.4, and then 0.4 at 45 degrees either way.
    side, height = 0.4 * math.sin(math.pi / 4), 0.4 + 0.4 * math.cos(math.pi / 4)
    cells = Cells(*np.zeros((8, 1, 4)))
    cells.x[:], cells.y[0, 1:] = [0.5, 0.5 - side, 0.5, 0.5 + side], 2 * height - 1
    cells.angle[:], cells.length[:], cells.weight[:] = math.tan(math.pi / 8), 0.8, 0.9
    networks = space.develop(np.concatenate(cells, axis=1))
    assert networks.weight.reshape(3, 4)[:, 0] == pytest.approx(4 * np.array(reached))
    assert not networks.on.any()


@pytest.mark.parametrize("encoding", ["axon-growth", "direct"])
def test_one_genome_grows_different_networks_in_a_lit_and_a_dark_arena(encoding):
    run = neurodev.run(encoding, "target-finding", plasticity="activity-growth", budget=1)
    champion = SavedChampion.open(run.out)
    lit, dark = (champion.watch(champion.experiment.task, np.array([case])) for case in (1.0, 0.0))
    (born, in_light), (twin, in_dark) = (
        life.snapshots([0, len(life.rewards)]) for life in (lit, dark)
    )
    np.testing.assert_array_equal(born.synapses["on"], twin.synapses["on"])
    from_eyes = np.isin(born.synapses["source"], range(4, 8))
    assert in_light.live[from_eyes].sum() > in_dark.live[from_eyes].sum()
    assert (in_light.live >= born.live).all()
    np.testing.assert_array_equal(in_light.synapses["weight"], born.synapses["weight"])


@pytest.mark.parametrize(
    ("rule", "pre", "post", "step"),
    [
        (0, 0.8, 0.5, 0.75 * 0.4),
        (1, 0.8, 0.5, 0.5 * (0.8 - 0.25)),
        (2, 0.8, 0.5, 0.8 * (0.5 - 0.25)),
        (3, 0.8, 0.5, 0.75 * math.tanh(0.8)),
        (3, 1.0, 0.1, 0.25 * math.tanh(-1.6)),
        (3, 0.9, 0.4, 0),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_floreanos_rules_on_cases_worked_by_hand(rule, pre, post, step, sign):
    genes = SimpleNamespace(excitatory=sign > 0, rule=rule, rate=2)
    change = builtin("floreano").replace(strength=2).change(Synapse(pre, post, sign * 0.5), genes)
    assert change == pytest.approx(sign * 2 * 0.6 * step)
