"""Making Gymnasium environments, and describing their spaces."""

import functools
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurodev import InputError

_UNBOUNDED = 1e6  # some environments give the largest float as a bound


class Kind(NamedTuple):
    """One environment's spaces, as the codec takes them, and its instances that are not in use."""

    observations: Any
    actions: Any
    steps: int | None
    threshold: float | None
    spare: list[Any]


def make(name: str, options: tuple[str, ...], steps: int | None) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            'gym needs Gymnasium: install neurodev with its extra, ".[gym]".'
        ) from None
    _refuse_foreign_code(name.rpartition(":")[0])
    try:
        arguments = tomllib.loads("\n".join(options))
        return gymnasium.make(name, max_episode_steps=steps, disable_env_checker=True, **arguments)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"Cannot make the environment '{name}': {error}") from None


def _refuse_foreign_code(module: str) -> None:
    """MODULE:ID imports the module, and the name may come from someone else's run folder."""
    if module.partition(".")[0] in sys.stdlib_module_names or "__" in module:
        raise InputError(f"'{module}' is not a package that registers environments.")
    for root in sys.path if module else ():
        path = Path(root, *module.split(".")).resolve()
        for folder in (path, *path.parents)[: module.count(".") + 2]:
            if any((folder / name).is_file() for name in ("run.json", "study.json")):
                raise InputError(f"'{module}' would import code from the saved run in {folder}.")


@functools.cache
def kind_of(name: str, options: tuple[str, ...], steps: int | None) -> Kind:
    env = make(name, options, steps)
    spaces = (_described(name, space) for space in (env.observation_space, env.action_space))
    return Kind(
        next(spaces), next(spaces), env.spec.max_episode_steps, env.spec.reward_threshold, [env]
    )


def _described(name: str, space: Any) -> Any:
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):
        return "discrete", int(space.start), int(space.n)
    if isinstance(space, spaces.Tuple):
        return "tuple", [_described(name, each) for each in space.spaces]
    if not isinstance(space, spaces.Box):
        raise InputError(
            f"'{name}' has a {type(space).__name__} space. Only Box, Discrete and tuples of them "
            "work; a wrapper such as FlattenObservation can turn others into those."
        )
    low, high = (
        each.astype(float).ravel().clip(-_UNBOUNDED, _UNBOUNDED) for each in (space.low, space.high)
    )
    bounded = (low > -_UNBOUNDED) & (high < _UNBOUNDED) & (low < high)
    centres, radii = np.where(bounded, [(low + high) / 2, (high - low) / 2], [[0.0], [1.0]])
    return "box", space.shape, str(space.dtype), centres, radii, low, high


def source_of(space: Any) -> str:
    """A described space as Python source, at full precision."""
    if isinstance(space, np.ndarray):
        return f"np.array({space.tolist()})"
    if isinstance(space, tuple | list):
        return f"({''.join(f'{source_of(each)}, ' for each in space)})"
    return repr(space)
