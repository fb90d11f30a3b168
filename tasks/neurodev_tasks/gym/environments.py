"""Making Gymnasium environments, and describing their spaces."""

import dataclasses
import importlib
import sys
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurodev import InputError
from neurodev_tasks.gym import codec

_UNBOUNDED = 1e6  # some environments give the largest float as a bound


class Kind(NamedTuple):
    """What one instance of an environment tells of all."""

    spec: Any  # with the options, and with the class or function that makes it
    observations: Any  # as the codec takes them
    actions: Any
    one_at_a_time: bool  # whether a second instance cannot be made while one is open
    classes: tuple[type, ...]  # its own, and those of its wrappers

    def make(self, steps: int | None) -> Any:
        return _gymnasium().make(self.spec, max_episode_steps=steps, disable_env_checker=True)


def _gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            'gym needs Gymnasium: install neurodev with its extra, ".[gym]".'
        ) from None
    return gymnasium


@contextmanager
def _making(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (_gymnasium().error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"Cannot make the environment '{name}': {error}") from None


def registered_spec(name: str) -> Any:
    """As it is registered now. A notebook may have registered it again since the last call."""
    gymnasium = _gymnasium()
    (module, _, own_name) = name.rpartition(":")
    with _making(name):
        if module:
            _refuse_foreign_code(module)
            importlib.import_module(module)
        registration = gymnasium.envs.registration
        namespace, stem, version = registration.parse_env_id(own_name)
        if version is None:  # `gymnasium.make` takes the newest
            version = registration.find_highest_version(namespace, stem)
        spec = gymnasium.spec(registration.get_env_id(namespace, stem, version))
        maker = spec.entry_point
        if isinstance(maker, str):
            maker = registration.load_env_creator(maker)
    return dataclasses.replace(spec, entry_point=maker)


def register(spec: Any) -> None:
    """In a worker, which has not run the script or notebook that registered it."""
    _gymnasium().registry[spec.id] = spec


_kinds: dict[Any, Kind] = {}


def kind_of(name: str, options: tuple[str, ...], stretch: bool) -> Kind:
    spec = registered_spec(name)
    with _making(name):
        spec.kwargs = spec.kwargs | tomllib.loads("\n".join(options))
    key = spec.entry_point, repr(spec), stretch
    if key not in _kinds:
        _kinds[key] = _examined(name, spec, stretch)
    return _kinds[key]


def _examined(name: str, spec: Any, stretch: bool) -> Kind:
    with _making(name), closing(_gymnasium().make(spec, disable_env_checker=True)) as env:
        layers = [env]
        while layers[-1] is not env.unwrapped:
            layers.append(layers[-1].env)
        kind = Kind(
            spec=spec,
            observations=_described(name, env.observation_space, stretch=False),
            actions=_described(name, env.action_space, stretch),
            one_at_a_time=False,
            classes=tuple(map(type, layers)),
        )
        try:
            kind.make(None).close()
        except Exception:  # an emulator or a server may refuse in any way
            return kind._replace(one_at_a_time=True)
    return kind


def _refuse_foreign_code(module: str) -> None:
    """MODULE:ID imports the module, and the name may come from someone else's run folder."""
    if module.partition(".")[0] in sys.stdlib_module_names or "__" in module:
        raise InputError(f"'{module}' is not a package that registers environments.")
    for root in sys.path:
        path = Path(root, *module.split(".")).resolve()
        for folder in (path, *path.parents)[: module.count(".") + 2]:
            if any((folder / name).is_file() for name in ("run.json", "study.json")):
                raise InputError(f"'{module}' would import code from the saved run in {folder}.")


def _described(name: str, space: Any, stretch: bool) -> Any:
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):
        return codec.Discrete(int(space.start), int(space.n))
    if isinstance(space, spaces.Tuple):
        return codec.Tuple([_described(name, each, stretch) for each in space.spaces])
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
    open_below = low <= -_UNBOUNDED
    open_above = high >= _UNBOUNDED
    stretches = stretch and np.any(open_below | open_above)
    return codec.Box(
        shape=space.shape,
        dtype=str(space.dtype),
        centres=centres,
        radii=radii,
        low=low,
        high=high,
        open_below=open_below if stretches else None,
        open_above=open_above if stretches else None,
    )


def source_of(space: Any) -> str:
    """A described space as Python source, at full precision."""
    if isinstance(space, np.ndarray):
        return f"np.array({space.tolist()})"
    if hasattr(space, "_fields"):
        fields = (f"{name}={source_of(value)}" for name, value in space._asdict().items())
        return f"{type(space).__name__}({', '.join(fields)})"
    if isinstance(space, tuple | list):
        return f"({''.join(f'{source_of(each)}, ' for each in space)})"
    return repr(space)
