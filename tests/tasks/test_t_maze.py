"""Hand-written policies, which see only the observations, against the scores derived for them."""

from typing import NamedTuple

import numpy as np
import pytest

from neurodev import Random
from neurodev.contracts.random import stream_key
from neurodev.math import floor, repeat, where
from neurodev.util.trees import flatten, unflatten
from support import builtin, in_lanes

SINGLE, DOUBLE = builtin("t-maze"), builtin("double-t-maze")
LEFT, STRAIGHT, RIGHT = -1.0, 0.0, 1.0


class Memory(NamedTuple):
    end: float = 0.0  # the one to visit
    next_end: float = 0.0
    junctions_passed: float = 0.0


def policy(memory, senses, junctions, learns):
    """Goes to one end and back. If it learns, a low reward sends it to the next end in turn."""
    home, junction, at_end = (sense > 0.5 for sense in senses[:3])
    passed = memory.junctions_passed
    outward = passed < junctions
    depth = where(outward, passed, 2 * junctions - 1 - passed)
    right = where(depth == junctions - 1, memory.end % 2, floor(memory.end / 2)) > 0
    action = where(junction, where(right ^ outward, LEFT, RIGHT), STRAIGHT)
    disappointed = at_end & (senses[3] < 0.5) & learns
    next_end = where(disappointed, (memory.end + 1) % 2**junctions, memory.next_end)
    return action, Memory(
        where(home, next_end, memory.end), next_end, where(home, 0.0, passed + junction)
    )


def scores(task, learns, lifetimes=4000):
    """Each lifetime's fitness, crashes, homing failures and right choices."""

    def lifetime(key):
        def random(step):
            return Random([stream_key(key.to("int64"), 0, step.to("int64")), 0])

        def one_step(carried):
            step, state, memory, total = carried
            draws = random(step)
            action, memory = policy(memory, task.observe(state, draws), task.junctions, learns)
            result = task.step(state, [action], draws)
            return step + 1, result.state, memory, total + result.reward

        first = key * 0, task.start((key % task.ends,), random(key * 0 - 1)), Memory(), 0.0
        _, state, _, total = repeat(task.interface().max_steps, one_step, first)
        score = task.score(state, total)
        return score.fitness, *score.counters.values()

    return in_lanes(lifetime, np.arange(lifetimes))


@pytest.mark.parametrize("homing", [True, False])
@pytest.mark.parametrize(("task", "ideal", "naive"), [(SINGLE, 98.8, 60), (DOUBLE, 195.2, 80)])
def test_ideal_and_non_learning_policies_score_as_derived(task, ideal, naive, homing):
    task = task.replace(homing=homing)
    fitness, crashes, failures, right = scores(task, learns=True)
    assert fitness.mean() == pytest.approx(ideal, abs=0.1)
    assert not crashes.any()
    assert not failures.any()
    np.testing.assert_allclose(fitness, 0.2 * task.trials + 0.8 * right)
    assert scores(task, learns=False)[0].mean() == pytest.approx(naive, abs=1.5)
    assert task.goal(task.cases(None)).target == 0.95 * task.trials


def test_the_reward_moves_at_trial_50_give_or_take_15_unless_held_still():
    assert set(scores(SINGLE, learns=False)[3]) == set(range(35, 66))
    assert set(scores(SINGLE.replace(moving=False), learns=False)[3]) == {0, 100}


def walk(task, actions):
    """The rewards and the tally of a first trial, which must end with the last action."""
    state, rewards, ends = task.start((1.0,), Random([0, 0])), [], []
    for action in actions:
        state = unflatten(state, (np.array(leaf)[()] for leaf in flatten(state)))
        step = task.step(state, [np.float64(action)], Random([0, 0]))
        state = step.state
        rewards += [step.reward] if step.reward else []
        ends.append(bool(step.trial_over))
    assert ends == [False] * (len(actions) - 1) + [True]
    return rewards, tuple(state.tally)


@pytest.mark.parametrize(
    ("task", "actions", "rewards", "tally"),
    [
        (SINGLE, [0, 0, RIGHT, 0, RIGHT, 0, LEFT, 0, 0], [1], (0, 0, 1)),
        (SINGLE, [0.33, 0, -0.34, 0, 0, 0, RIGHT, 0, 0], [0.2], (0, 0, 0)),
        (SINGLE, [0, LEFT], [-0.4], (1, 0, 0)),
        (SINGLE, [0, 0, STRAIGHT], [-0.4], (1, 0, 0)),
        (SINGLE, [0, 0, RIGHT, 0, 0, 0, RIGHT], [1, -0.3], (0, 1, 1)),
        (SINGLE, [0, 0, RIGHT, 0, 0, LEFT], [1, -0.4], (1, 0, 1)),
        (DOUBLE, [0, 0, LEFT, 0, RIGHT, 0, 0, 0, LEFT, 0, RIGHT, 0, 0], [1], (0, 0, 1)),
        (DOUBLE, [0, 0, LEFT, 0, RIGHT, 0, 0, 0, LEFT, 0, LEFT], [1, -0.3], (0, 1, 1)),
    ],
)
def test_single_trials(task, actions, rewards, tally):
    assert walk(task, actions) == (rewards, tally)
