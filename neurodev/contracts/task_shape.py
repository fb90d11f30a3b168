"""Finding out what a task's methods return, by living one step in plain Python."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from neurodev.contracts.network import Array
from neurodev.contracts.random import Random
from neurodev.contracts.task import Score, Step, Task
from neurodev.errors import PluginError
from neurodev.recording.tape import MASK, kind_of
from neurodev.util.cleanup import cleaning_up
from neurodev.util.trees import flatten, unflatten


class TaskShape(NamedTuple):
    """Examples of the results, for their nesting."""

    case_size: int
    state: Any  # a leaf is a truth value, or an integer, only if it stays one
    score: Score
    trace: dict[str, Any]
    score_size: int  # the numbers in a Score

    @property
    def masks(self) -> list[bool]:
        return [kind_of(leaf, "") == MASK for leaf in flatten(self.state)]


def probe(task: Task, case: Array) -> TaskShape:
    interface = task.interface()
    zero = np.float64(0)
    action = (zero,) * interface.outputs
    with np.errstate(all="ignore"), cleaning_up():
        first = task.start(tuple(case), Random([0, 0]))
        state = unflatten(first, _like_the_engines(flatten(first), flatten(first)))
        inputs = len(task.observe(state, Random([1, 0])))
        columns = dict(task.trace(state, action))
        step = task.step(state, action, Random([2, 0]))
        if not isinstance(step, Step):
            raise PluginError(f"step of '{task.name}' must return a neurodev.Step.")
        if len(flatten(step.state)) != len(flatten(first)):
            raise PluginError(f"The state of '{task.name}' changes shape between start and step.")
        leaves = flatten(first), flatten(step.state)
        score = task.score(unflatten(first, _like_the_engines(leaves[1], leaves[1])), zero)
    if inputs != interface.inputs:
        raise PluginError(f"'{task.name}' declares {interface.inputs} inputs but gives {inputs}.")
    state = unflatten(first, _like_the_engines(*leaves))
    score = Score(score.fitness, dict(score.counters), flatten(score.behaviour))
    return TaskShape(len(case), state, score, columns, score_size=len(flatten(score)))


def _like_the_engines(leaves: list[Any], later: list[Any]) -> Iterator[Any]:
    for leaf, then in zip(leaves, later, strict=True):
        if kind_of(leaf, "") == MASK == kind_of(then, ""):
            yield np.bool_(leaf)
        elif all(isinstance(each, int | np.integer) for each in (leaf, then)):
            yield int(leaf)
        else:
            yield np.float64(leaf)
