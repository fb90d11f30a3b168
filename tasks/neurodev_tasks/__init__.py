"""The built-in tasks: a plugin like any other."""

from neurodev import Task, hookimpl
from neurodev_tasks.poles.task import DoublePole, SinglePole


@hookimpl
def neurodev_tasks() -> list[Task]:
    return [DoublePole(), SinglePole()]
