"""The built-in tasks: a plugin like any other."""

from neurodev import Task, hookimpl
from neurodev_tasks.noise import Noise
from neurodev_tasks.poles.task import DoublePole, SinglePole
from neurodev_tasks.skinner_box import SkinnerBox
from neurodev_tasks.t_maze import DoubleTMaze, TMaze


@hookimpl
def neurodev_tasks() -> list[Task]:
    return [DoublePole(), DoubleTMaze(), Noise(), SinglePole(), SkinnerBox(), TMaze()]
