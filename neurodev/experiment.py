"""Resolving names and settings into the checked components of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from neurodev.config import Config, merge
from neurodev.contracts.component import Component, Settings, setting
from neurodev.contracts.encoding import Encoding, GenomeSpace
from neurodev.contracts.rule import Rule
from neurodev.contracts.search import Search
from neurodev.contracts.task import Task
from neurodev.engine.model import draw_blueprint
from neurodev.engine.settings import EngineSettings
from neurodev.errors import InputError, unknown
from neurodev.network import Array
from neurodev.registry import normal_name, registry
from neurodev.streams import generator

S = TypeVar("S", bound=Settings)
NO_PLASTICITY, SHAM = "none", "sham:"


class RunSettings(Settings):
    """The top-level values of a config, other than the components' names."""

    seed: int = setting(0, "Decides every random draw of the run.", ge=0)
    budget: int = setting(Task.default_budget, "The most evaluations to spend.", ge=1, le=10**12)
    keep_going: bool = setting(False, "Whether to spend the whole budget even after a solution.")


@dataclass(frozen=True)
class Experiment:
    """Everything that decides the result of a run."""

    encoding: Encoding
    rules: tuple[Rule, ...]
    task: Task
    search: Search
    engine: EngineSettings
    run: RunSettings
    shams: frozenset[str] = frozenset()  # the rules that have genes and outputs, but never act

    def with_seed(self, seed: int) -> "Experiment":
        """Another run of the same kind, which shares this one's genome space."""
        other = replace(self, run=self.run.model_copy(update={"seed": seed}))
        vars(other)["space"] = self.space
        return other

    @cached_property
    def space(self) -> GenomeSpace:
        return self.encoding.space(draw_blueprint(self.task, self.rules, self.engine))

    @cached_property
    def cases(self) -> Array:
        """The training cases."""
        return self.task.cases(generator(self.run.seed, "cases"))

    @property
    def components(self) -> list[Component]:
        """Those that were named, without those that they wrap."""
        return [self.encoding, *self.rules, self.task, self.search]

    @property
    def plasticity(self) -> str:
        names = (SHAM * (rule.name in self.shams) + rule.name for rule in self.rules)
        return "+".join(names) or NO_PLASTICITY

    def config(self) -> Config:
        """Every setting spelled out, in a form that `resolve` takes back."""
        config: Config = {**self.run.model_dump(), "plasticity": self.plasticity}
        for component in self.components:
            values = component.spelled_out()
            named = values if isinstance(component, Rule) else {"name": component.name, **values}
            config[section_of(component)] = named
            for outer in component.family():
                for inner in outer.wrapped().values():
                    section = _wrapped_section(outer, inner, [rule.name for rule in self.rules])
                    config[section] = inner.spelled_out()
        return config | {"engine": self.engine.model_dump()}


def section_of(component: Component) -> str:
    return normal_name(component.name) if isinstance(component, Rule) else component.kind


def _wrapped_section(outer: Component, inner: Component, rule_names: Sequence[str]) -> str:
    """Its own name; but in `abcd+modulated`, say, the gated rule's is `modulated-abcd`."""
    taken = normal_name(inner.name) in map(normal_name, rule_names)
    return normal_name(f"{outer.name}-{inner.name}" if taken else inner.name)


def resolve_saved(settings: Config, objects: Sequence[Component] = ()) -> Experiment:
    """The experiment of a saved run. A setting that was added since has its value from before."""
    return resolve(merge(settings), objects, saved=True)


def resolve(
    config: Config,
    objects: Sequence[Component] = (),
    skipped: set[str] | None = None,
    saved: bool = False,
) -> Experiment:
    """The experiment that `config` describes. `objects` stand in for components of their name.

    Given the set `skipped`, it collects there the keys that no component has, and goes on.
    """
    resolver = _Resolver(config, objects, skipped, saved)
    encoding = cast(Encoding, resolver.named("encoding"))
    rules, shams = resolver.rules(config.get("plasticity", encoding.default_plasticity))
    task = cast(Task, resolver.named("task"))
    search = cast(Search, resolver.named("search", encoding.default_search))
    engine = resolver.engine(encoding, [*rules, task])
    experiment = Experiment(encoding, rules, task, search, engine, resolver.top_level(task), shams)
    _check_pairing(experiment)
    experiment.cases  # noqa: B018 - a task may refuse its settings here, before anything is written
    return experiment


def configure(base: S, section: str, values: Mapping[str, Any]) -> S:
    """`base` with `values` set, or an error that names the setting and the nearest valid choice."""
    prefix, fields = f"{section}." if section else "", type(base).model_fields
    for key in values.keys() - fields.keys():
        keys = [*fields, *["preset"] * bool(base.presets)]
        raise unknown(f"{section} setting".strip(), key, keys)
    try:
        changed = base.replace(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise InputError(f"{section}: {problem['msg'].removeprefix('Value error, ')}") from None
        key = str(problem["loc"][0])
        if problem["type"] == "literal_error":
            choices = problem["ctx"]["expected"].split("'")[1::2]
            raise unknown(f"value of {prefix}{key}", str(problem["input"]), choices) from None
        reason = problem["msg"].removeprefix("Value error, ").replace("a valid tuple", "a [list]")
        reason = reason.replace("Input should", "it should").replace("Tuple should", "it should")
        given = getattr(values.get(key), "name", values.get(key))
        raise InputError(f"{prefix}{key} cannot be {given!r}: {reason}.") from None
    if changed == base and changed.__pydantic_private__:  # they may have been set by hand
        changed.__pydantic_private__.update(base.__pydantic_private__ or {})
    return changed


class _Resolver:
    """Takes sections out of a config as it uses them, so that any left over can be refused."""

    def __init__(
        self, config: Config, objects: Sequence[Component], skipped: set[str] | None, saved: bool
    ) -> None:
        self.skipped, self.saved = skipped, saved
        self.unused = {name: value for name, value in config.items() if name != "plasticity"}
        self.objects = [member for each in objects for member in each.family()]
        self.sections: dict[str, type[Settings]] = {"engine": EngineSettings}
        self.preset = self.unused.pop("preset", None)
        self.rule_names: list[str] = []
        self.presets_on_offer: set[str] = set()
        self.engine_presets: dict[str, Any] = {}

    def section(self, name: str) -> dict[str, Any]:
        values = self.unused.pop(name, {})
        if not isinstance(values, dict):
            raise InputError(f"'{name}' is a section: write {name}.KEY=VALUE.")
        return dict(values)

    def named(self, kind: str, default: str | None = None) -> Component:
        values = self.section(kind)
        name = values.pop("name", default)
        if name is None:
            choices = ", ".join(registry().names(kind))
            raise InputError(f"Which {kind}? Give --{kind} with one of: {choices}.")
        return self.configured(self.found(name, kind, values), kind, values)

    def found(self, written: Any, kind: str, values: dict[str, Any]) -> Component:
        """The text after a colon in the name goes into `values`."""
        name, colon, text = str(written).partition(":")
        component = registry().find(name, kind, self.objects).component
        if colon and not component.argument:
            raise InputError(f"'{name}' takes nothing after a colon, as in '{written}'.")
        if colon:
            values[component.argument] = text.strip()
        return component

    def member(self, given: Any, kind: str, section: str) -> Component:
        """One of a list of components: a name, or a table with a name."""
        if isinstance(given, Component):
            return given
        table = dict(given) if isinstance(given, Mapping) else {"name": given}
        values = {normal_name(key).replace("-", "_"): value for key, value in table.items()}
        if "name" not in values:
            raise InputError(f"Each table in {section} needs a name.")
        strict = _Resolver({}, self.objects, None, self.saved)
        try:
            component = self.found(values.pop("name"), kind, values)
        except InputError as error:
            raise InputError(f"{section}: {error}") from None
        return strict.configured(component, section, values)

    def skips(self, *keys: str) -> bool:
        if self.skipped is not None:
            self.skipped.update(keys)
        return self.skipped is not None

    def rules(self, plasticity: Any) -> tuple[tuple[Rule, ...], frozenset[str]]:
        """The rules, and the names of those that are shams."""
        if not isinstance(plasticity, str):
            raise InputError("plasticity is a text such as 'none', 'RULE' or 'RULE+RULE'.")
        written = [normal_name(name) for name in plasticity.split("+")]
        names = self.rule_names = [normal_name(name.removeprefix(SHAM)) for name in written]
        if written == [NO_PLASTICITY]:
            return (), frozenset()
        if NO_PLASTICITY in names or len(set(names)) < len(names):
            raise InputError(f"In '{plasticity}', name each rule once, or 'none' alone.")
        found = [registry().find(name, "plasticity", self.objects).component for name in names]
        rules = tuple(cast(Rule, self.from_section(rule, section_of(rule))) for rule in found)
        pairs = zip(rules, written, strict=True)
        return rules, frozenset(rule.name for rule, name in pairs if name.startswith(SHAM))

    def from_section(self, component: Component, section: str) -> Component:
        if section in self.sections:
            raise InputError(
                f"'{section}' is used twice in this run, but has one section of settings."
            )
        return self.configured(component, section, self.section(section))

    def configured(self, component: Component, section: str, values: dict[str, Any]) -> Component:
        presets = component.presets
        self.sections[section] = type(component)
        self.presets_on_offer |= set(presets)
        bundle = presets.get(normal_name(str(self.preset)), {})
        if "preset" in values:
            name = str(values.pop("preset"))
            if normal_name(name) not in presets and not self.skips(f"{section}.preset"):
                raise unknown(f"preset of {component.name}", name, presets)
            bundle = presets.get(normal_name(name), bundle)
        for key in values.keys() - type(component).model_fields.keys():
            if self.skips(f"{section}.{key}"):
                del values[key]
        for key, value in bundle.items():
            if key.startswith("engine."):
                self.engine_presets[key.removeprefix("engine.")] = value
            else:
                values.setdefault(key, value)
        for key, inner in component.wrapped().items():
            name = normal_name(str(values.get(key, inner.name)))
            if name != normal_name(inner.name):
                inner = registry().find(name, inner.kind, self.objects).component
            values[key] = self.from_section(
                inner, _wrapped_section(component, inner, self.rule_names)
            )
        for key, (like, *_) in component.listed().items():
            if isinstance(values.get(key), list | tuple):
                values[key] = [
                    self.member(each, like.kind, f"{section}.{key}") for each in values[key]
                ]
        before = component.values_before() if self.saved else {}
        return configure(component, section, before | values)

    def engine(self, encoding: Encoding, others: list[Component]) -> EngineSettings:
        """The user's values, else a preset's, else the rules' and task's, else the encoding's."""
        chosen = self.engine_presets | self.section("engine")
        wishes: dict[str, tuple[str, Any]] = {}
        for component in others:
            for key, value in component.engine_defaults().items():
                first, wanted = wishes.setdefault(key, (component.name, value))
                if wanted != value and key not in chosen:
                    raise InputError(
                        f"'{first}' wants engine.{key}={wanted}, and '{component.name}' wants "
                        f"{value}. Choose with --set engine.{key}=VALUE."
                    )
        defaults = {**encoding.engine_defaults(), **{key: v for key, (_, v) in wishes.items()}}
        before = EngineSettings.values_before() if self.saved else {}
        return configure(EngineSettings(), "engine", defaults | before | chosen)

    def top_level(self, task: Task) -> RunSettings:
        offered = self.preset is None or normal_name(str(self.preset)) in self.presets_on_offer
        if not offered and not self.skips("preset"):
            raise unknown("preset", str(self.preset), self.presets_on_offer)
        values = {}
        for name, value in self.unused.items():
            if not isinstance(value, dict):
                values[name.replace("-", "_")] = value
            elif not self.skips(*(f"{name}.{key}" for key in value)):
                if name in registry().names("plasticity"):
                    raise InputError(f"'{name}' has settings, but is not in this run's plasticity.")
                raise unknown("section", name, self.sections)
        for key in values.keys() - RunSettings.model_fields.keys():
            inner = [f"{s}.{key}" for s, kind in self.sections.items() if key in kind.model_fields]
            raise unknown(
                "setting", key, [*RunSettings.model_fields, "plasticity", "preset", *inner]
            )
        return configure(RunSettings(budget=task.default_budget), "", values)


def missing_for(search: Search, space: GenomeSpace) -> list[str]:
    """What the search needs and the space does not offer."""
    return [need for need in search.requires if not hasattr(space, need)]


def _check_pairing(experiment: Experiment) -> None:
    space, search, encoding = experiment.space, experiment.search, experiment.encoding
    if missing := missing_for(search, space):
        searches = (e.component for e in registry().entries if isinstance(e.component, Search))
        able = sorted(other.name for other in searches if not missing_for(other, space))
        raise InputError(
            f"The search '{search.name}' needs `{'`, `'.join(missing)}`, which "
            f"'{encoding.name}' does not offer. Searches that work with it: {', '.join(able)}."
        )
