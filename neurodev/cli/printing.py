"""Results as text for people, or as JSON for programs."""

import json
import shlex
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from itertools import groupby
from typing import Any

from neurodev.authoring.findings import Conformance
from neurodev.authoring.scaffold import Scaffold
from neurodev.catalogue import Catalogue, Description, describe
from neurodev.errors import InputError
from neurodev.experiment import NO_PLASTICITY
from neurodev.reports import Edits, ReplayResult, RunResult, RunStart

_PATHS = {
    "lanes": "runs in SIMD lanes, the fastest path",
    "compiled": "is compiled, and runs for one lifetime at a time",
    "python": "runs in Python, the slowest path",
}


def show(result: Any, as_text: Callable[[Any], Iterator[str]], as_json: bool) -> None:
    print(json.dumps(asdict(result), default=str) if as_json else "\n".join(as_text(result)))


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def start_text(start: RunStart) -> Iterator[str]:
    config = start.config
    rules = config["plasticity"].split("+")
    for kind in ("encoding", "plasticity", "task", "search"):
        names = rules if kind == "plasticity" else [config[kind]["name"]]
        sections = [config.get(name if kind == "plasticity" else kind, {}) for name in names]
        yield _field(kind, " + ".join(map(_with_changes, names, sections)))
    shown = {"encoding", "task", "search", "engine", *rules}
    for name, values in config.items():
        if isinstance(values, dict) and name not in shown:
            yield _field("wrapping", f"{name} ({_assignments(values)})" if values else name)
    engine = config["engine"]
    yield _field("engine", f"{engine['precision']}, weight limit {engine['weight_limit']:g}")
    spent = f", {start.evaluations:,} already spent" if start.evaluations else ""
    yield _field("run", f"seed {config['seed']}, at most {config['budget']:,} evaluations{spent}")


def _with_changes(name: str, values: Mapping[str, Any]) -> str:
    """A component's name, and the settings that differ from its defaults."""
    try:
        defaults = {s.key.partition(".")[2]: s.default for s in describe(name).settings}
    except InputError:  # "none"
        return name
    changed = {key: values[key] for key, default in defaults.items() if values[key] != default}
    return f"{name} ({_assignments(changed)})" if changed else name


def run_text(result: RunResult) -> Iterator[str]:
    spent, folder = f"{result.evaluations:,} evaluations", shlex.quote(str(result.out))
    if result.stop_reason == "interrupted":
        yield f"Interrupted after {spent}; nothing is lost."
    elif result.solved:
        further = "" if result.stop_reason == "solved" else f", then went on to {spent}"
        yield f"Solved in {result.evaluations_to_solve:,} evaluations{further}."
    else:
        yield f"Not solved in {spent}."
    if result.fitness is not None:
        yield _field("fitness", _number(result.fitness))
    if result.held_out is not None:
        yield _field("held out", f"{_number(result.held_out)} ({result.held_out_description})")
    if result.edits is not None and result.plasticity != NO_PLASTICITY:
        verdict = "used by the champion" if result.used_plasticity else "not used by the champion"
        yield _field("plasticity", f"{verdict}: {_changes(result.edits, result.weight_change)}")
    checks = f", {result.confirmations:,} confirming lifetimes" if result.confirmations else ""
    failures = f", {result.non_finite:,} non-finite evaluations" if result.non_finite else ""
    yield _field("cost", f"{result.steps:,} steps{checks}{failures}, {result.seconds:.2f} s")
    yield _field("saved in", str(result.out))
    if result.stop_reason == "interrupted":
        yield _field("next", f"neurodev resume {folder}")
    elif result.solved:
        option = "--freeze" if result.used_plasticity else "--trace trace.csv"
        yield _field("next", f"neurodev replay {folder} {option}")
    elif result.stop_reason == "budget":
        yield _field("next", f"neurodev resume {folder} --budget {2 * result.evaluations}")


def replay_text(result: ReplayResult) -> Iterator[str]:
    fitness = "not finite" if result.fitness is None else _number(result.fitness)
    same = result.fitness == result.recorded_fitness
    yield _field(
        "fitness", f"{fitness} ({'as' if same else _number(result.recorded_fitness)} in the run)"
    )
    yield _field("steps", f"{result.steps:,}")
    yield _field("plasticity", _changes(result.edits, result.weight_change))
    for name, value in result.counters.items():
        yield _field(name, _number(value))


def catalogue_text(catalogue: Catalogue) -> Iterator[str]:
    width = max((len(each.name) for each in catalogue.components), default=0) + 2
    for kind, components in groupby(catalogue.components, key=lambda each: each.kind):
        yield kind
        yield from (_wrapped(f"  {each.name:{width}}", each.summary) for each in components)
    yield "\nFor settings: neurodev describe NAME"


def description_text(description: Description) -> Iterator[str]:
    yield f"{description.name} ({description.kind}, from {description.package})"
    for paragraph in filter(None, [description.summary, *description.details.split("\n\n")]):
        yield "\n" + _wrapped("", paragraph)
    if description.settings:
        yield "\nSettings, for --set"
    for setting in description.settings:
        allowed = f"   ({setting.allowed})" if setting.allowed else ""
        yield f"  {_assignments({setting.key: setting.default})}{allowed}"
        yield _wrapped(" " * 6, setting.description)
    if description.presets and description.settings:
        section = description.settings[0].key.partition(".")[0]
        yield f"\nPresets, for --set {section}.preset=NAME"
    for name, values in description.presets.items():
        yield _wrapped(f"  {name}: ", _assignments(values) or "the defaults")


def scaffold_text(scaffold: Scaffold) -> Iterator[str]:
    yield from (f"wrote {file}" for file in scaffold.files)
    yield "\nNext:"
    yield from (f"  {command}" for command in scaffold.next_steps)


def conformance_text(conformance: Conformance) -> Iterator[str]:
    for finding in conformance.findings:
        detail = f": {finding.problem}" if finding.problem else ""
        yield f"{'FAILED' if finding.problem else 'ok':<7} {finding.check}{detail}"
    for method, path in conformance.paths.items():
        yield f"{method} {_PATHS[path.kind]}" + (
            f", because of {path.reason}" if path.reason else ""
        )
    yield f"{conformance.name} {'conforms' if conformance.passed else 'does not conform'}."


def _changes(edits: Edits, weight_change: float) -> str:
    parts = []
    for label, counts in (("live", edits.live), ("silent", edits.silent)):
        if total := sum(counts.values()):
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
            parts.append(f"{total:,} {label} edit{'s' * (total > 1)} ({kinds})")
    parts += [f"{edits.refused:,} refused"] * bool(edits.refused)
    parts += [f"weights moved by {_number(weight_change)}"] * bool(weight_change)
    return "; ".join(parts) or "no edit, no change of weight"


def _assignments(values: Mapping[str, Any]) -> str:
    texts = (json.dumps(value, separators=(",", ":")).replace('"', "") for value in values.values())
    return ", ".join(f"{key}={text}" for key, text in zip(values, texts, strict=True))


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _field(label: str, text: str) -> str:
    return f"{label:<11} {text}"


def _wrapped(lead: str, text: str) -> str:
    width = max(60, min(100, shutil.get_terminal_size().columns))
    return textwrap.TextWrapper(width, lead, " " * len(lead), break_on_hyphens=False).fill(text)
