"""The built-in tasks: a plugin like any other."""

from neurodev import Task, hookimpl
from neurodev_tasks.bee_foraging import BeeForaging
from neurodev_tasks.classification import Classification
from neurodev_tasks.gym.task import Gym
from neurodev_tasks.noise import Noise
from neurodev_tasks.poles.task import DoublePole, SinglePole
from neurodev_tasks.robots.dangerous_foraging import DangerousForaging
from neurodev_tasks.robots.light_switch import LightSwitch
from neurodev_tasks.robots.target_finding import TargetFinding
from neurodev_tasks.sequence import TaskSequence
from neurodev_tasks.skinner_box import SkinnerBox
from neurodev_tasks.t_maze import DoubleTMaze, TMaze


@hookimpl
def neurodev_tasks() -> list[Task]:
    poles = [SinglePole(), DoublePole()]
    robots = [DangerousForaging(), LightSwitch(), TargetFinding()]
    learning = [BeeForaging(), Classification(), SkinnerBox(), TMaze(), DoubleTMaze()]
    return [*poles, *robots, *learning, Gym(), Noise(), TaskSequence()]
