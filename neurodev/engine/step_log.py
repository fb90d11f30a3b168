"""What is written down of each step, when one lifetime is watched."""

from typing import Any, NamedTuple

from neurodev.contracts.task_shape import TaskShape
from neurodev.engine.model import Model


class LoggedStep(NamedTuple):
    """Each leaf is one step's number in the program, and an array over the steps in a result."""

    columns: dict[str, Any]  # those of the task's `trace`, then the rules' extra outputs
    reward: Any
    trial_over: Any
    reward_inputs: tuple[Any, ...]


def blank_step(model: Model, shape: TaskShape) -> LoggedStep:
    return LoggedStep(
        columns=dict.fromkeys([*shape.trace, *model.extra_outputs], 0.0),
        reward=0.0,
        trial_over=0.0,
        reward_inputs=(0.0,) * len(model.task.interface().reward_inputs),
    )
