"""A study's findings in plain language."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from neurodev.experiment import SHAM
from neurodev.results import NOT_REPEATABLE, platform_note
from neurodev.study.results import Comparison, ConditionResult, StudyResult
from neurodev.study.statistics import ALPHA

_MOST_PAIRS = 4  # that a sentence lists


def verdict_on(study: StudyResult, task: str) -> Iterator[str]:
    group = [each for each in study.conditions if each.task == task]
    if not study.complete:
        waiting = sum(each.unfinished for each in group)
        yield f"No verdict until the whole study has ended; {waiting:,} runs here have not."
        return
    tests = [test for test in study.tests if test.task == task]
    pairs = [test for test in tests if test.kind == "pair"]
    if pairs:
        yield from _on_pairs(study, group, pairs)
    else:
        solved = (
            f"'{c.name}' solved {sum(r.solved for r in c.finished)} of {len(c.finished)} runs"
            for c in group
        )
        yield f"{_listed(solved)}. There is no second condition to test against."
    yield from (_on_interaction(study, test) for test in tests if test.kind == "interaction")

    if shares := [
        f"'{c.name}' {100 * c.used_plasticity:.3g}%" for c in group if c.used_plasticity is not None
    ]:
        yield f"Champions that used their plasticity: {', '.join(shares)}."
    yield from _cautions(
        group, {name for test in pairs if test.significant for name in _ranked(test)[:1]}
    )


def _ranked(test: Comparison) -> list[str]:
    """The better condition first."""
    ahead = test.superiority and (test.superiority.value or 0) > 0.5
    return test.conditions if ahead else test.conditions[::-1]


def _on_pairs(
    study: StudyResult, group: list[ConditionResult], pairs: list[Comparison]
) -> Iterator[str]:
    beaten: dict[str, list[str]] = {}
    for winner, loser in (_ranked(test) for test in pairs if test.significant):
        beaten.setdefault(winner, []).append(loser)
    by_score = study.measure == "held_out"
    better = (
        "reaches a higher held-out score" if by_score else "solves the task sooner or more often"
    )
    for winner, losers in sorted(beaten.items(), key=lambda item: -len(item[1])):
        yield f"'{winner}' {better} than {_listed(map(_quoted, losers))}."

    level = [" and ".join(map(_quoted, test.conditions)) for test in pairs if not test.significant]
    if level and len(level) <= _MOST_PAIRS:
        yield f"There is no detectable difference between {', nor between '.join(level)}."
    elif level:
        yield (
            "There is no detectable difference between any "
            f"{'other ' * bool(beaten)}two conditions."
        )
    runs = max(len(each.finished) for each in group)
    if not by_score and not any(run.solved for each in group for run in each.finished):
        yield (
            "No run solved the task. Raise --budget, or compare held-out scores with --keep-going."
        )
    elif not beaten and runs < 30 and 2 / math.comb(2 * runs, runs) * len(study.tests) > ALPHA:
        yield (
            f"With {runs} run{'s' * (runs > 1)} a condition, even a large one could go undetected."
        )


def _on_interaction(study: StudyResult, test: Comparison) -> str:
    both, first, second, _ = test.conditions
    if not test.significant:
        return f"There is no detectable interaction between '{first}' and '{second}'."
    more = ((test.difference.value or 0) > 0) == (study.measure == "held_out")
    return (
        f"'{both}' does {'better' if more else 'worse'} than the separate effects of '{first}' and "
        f"'{second}' would add up to, though a ceiling or the budget can cause that too."
    )


def _cautions(group: list[ConditionResult], winners: set[str]) -> Iterator[str]:
    idle = [c.name for c in group if c.used_plasticity is not None and c.used_plasticity < 0.5]
    if leaders := [_quoted(name) for name in idle if name in winners]:
        has_sham = any(SHAM in each.name for each in group)
        hint = "" if has_sham else f" A {SHAM}RULE condition shows what a rule's genes alone do."
        yield (
            f"Most champions of {_listed(leaders)} never changed, so a lead there may not be due "
            f"to plasticity.{hint}"
        )
    for each in group:
        if each.below_naive:
            yield (
                f"The control '{each.name}' stays below the task's naive score, so a lead over it "
                "may measure something other than learning."
            )
        idle_in = Counter(rule for run in each.finished for rule in run.idle_rules)
        for rule in (rule for rule, runs in idle_in.items() if runs == len(each.finished)):
            yield (
                f"In '{each.name}', {rule} never acted: it changed no network in any run. "
                "The condition says nothing about that rule."
            )
        if each.crashed:
            yield (
                f"{len(each.crashed)} of {len(each.runs)} runs of '{each.name}' crashed. "
                "They are left out, which may bias its figures."
            )
    static = [each for each in group if each.control and each.changes == "none"]
    if (
        static
        and len(static) < len(group)
        and all(c.facts.get("recurrent") == "no" for c in static)
    ):
        yield "The static control is not recurrent, so it has no memory of any kind."


def notes_on(study: StudyResult) -> Iterator[str]:
    if study.exploratory:
        yield "The tests are exploratory: runs or budget were changed after the study began."
    if study.tests and study.measure != "held_out":
        yield "Runs stop when solved, so held-out scores are shown but not tested."
    runs = [run for each in study.conditions for run in each.finished]
    if not all(run.repeatable for run in runs):
        yield NOT_REPEATABLE
    if platforms := sorted({platform for run in runs for platform in run.platforms}):
        yield platform_note(platforms)
    for error, count in Counter(run.error for c in study.conditions for run in c.crashed).items():
        yield f"{count} run{'s' * (count > 1)} crashed: {error}"


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _quoted(name: str) -> str:
    return f"'{name}'"
