"""One generation: ask, evaluate, look for a solver, tell."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neurodev.contracts.encoding import Genomes
from neurodev.contracts.search import Outcomes
from neurodev.contracts.task import Exam
from neurodev.engine.results import Lifetimes, mean_in_order
from neurodev.errors import PluginError
from neurodev.evaluation import Process, Request
from neurodev.experiment import Experiment
from neurodev.network import Array
from neurodev.progress import Champion, Counts, Progress, Record
from neurodev.results import Generation, StopReason
from neurodev.streams import generator

NON_FINITE_PATIENCE = 500  # evaluations in a row
FINALISTS, PLAY_OFF_LIFETIMES = 16, 32  # the lifetimes are each finalist's
PLAY_OFF_SHARE = 0.05  # of the run's lifetimes, at most


class Advance(NamedTuple):
    progress: Progress
    row: Generation
    whole: bool  # if not, the run ended within this generation, and the search was not told


class Evolution:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.goal = experiment, experiment.task.goal(experiment.cases)
        self.platform = experiment.search.platform()

    def stop_reason(self, counts: Counts) -> StopReason | None:
        run = self.experiment.run
        if counts.evaluations_to_solve is not None and not run.keep_going:
            return "solved"
        spent = counts.evaluations >= run.budget
        if counts.non_finite_streak >= (counts.evaluations if spent else NON_FINITE_PATIENCE):
            return "non-finite"
        return "budget" if spent else None

    def advance(self, before: Progress) -> Process[Advance]:
        experiment, counts, search = self.experiment, before.counts, self.experiment.search
        state = {name: array.copy() for name, array in before.search.items()}
        rng = generator(experiment.run.seed, "search", counts.generations)
        asked = search.ask(state, experiment.space, rng)
        if not len(asked):
            raise PluginError(f"The search '{search.name}' asked for no genomes.")
        genomes = asked[: experiment.run.budget - counts.evaluations]
        lifetimes = yield Request.training(experiment, genomes, counts.generations)
        fitness, noisy = lifetimes.measure("fitness"), lifetimes.drew.any(axis=1)

        solver, confirmations = yield from self._find_solver(before, genomes, lifetimes, fitness)
        stops = solver is not None and not experiment.run.keep_going
        counted = solver + 1 if solver is not None and stops else len(genomes)
        whole = not stops and counted == len(asked)
        if whole:
            behaviour = mean_in_order(lifetimes.behaviour)
            search.tell(state, asked, Outcomes(fitness.copy(), behaviour, np.asarray(noisy)))

        fitness = fitness[:counted]
        finite = fitness[fitness > -math.inf]
        best, finalists = int(fitness.argmax()), before.finalists
        to_solve = counts.evaluations_to_solve
        if solver is not None:
            finalists = (_crown(genomes, lifetimes, counts.generations, solver),)
            to_solve = to_solve or counts.evaluations + solver + 1
        elif to_solve is None and fitness[best] > _fitness_to_qualify(finalists):
            finalists = _admit(_crown(genomes, lifetimes, counts.generations, best), finalists)

        after = Counts(
            generations=counts.generations + 1,
            evaluations=counts.evaluations + counted,
            evaluations_to_solve=to_solve,
            steps=counts.steps + int(lifetimes.steps[:counted].sum()),
            confirmations=counts.confirmations + confirmations,
            non_finite=counts.non_finite + counted - len(finite),
            non_finite_streak=0 if len(finite) else counts.non_finite_streak + counted,
            idle_rules=self._still_idle(counts, lifetimes.acted[:counted]),
            platforms=tuple(dict.fromkeys(filter(None, [*counts.platforms, self.platform]))),
        )
        changed = lifetimes.changed()[:counted]
        row = Generation(
            generation=counts.generations,
            evaluations=after.evaluations,
            steps=after.steps,
            best=float(fitness[best]),
            mean=float(finite.sum()) / len(finite) if len(finite) else -math.inf,
            champion=_fitness_of(finalists),
            changed=int(np.count_nonzero(changed)) / changed.size,
            non_finite=after.non_finite,
        )
        state = {name: np.asarray(value) for name, value in state.items()}
        return Advance(Progress(after, state, finalists), row, whole)

    def _still_idle(self, before: Counts, acted: Array) -> tuple[str, ...]:
        names = [rule.name for rule in self.experiment.rules]
        idle = before.idle_rules if before.generations else set(names) - self.experiment.shams
        if not idle:
            return ()
        bits = int(np.bitwise_or.reduce(acted, axis=None))
        return tuple(name for i, name in enumerate(names) if name in idle and not bits >> i & 1)

    def play_off(self, progress: Progress) -> Process[Progress]:
        """A noisy run's best score is partly luck, so fresh lifetimes pick the champion."""
        experiment, counts = self.experiment, progress.counts
        repeats = math.ceil(PLAY_OFF_LIFETIMES / len(experiment.cases))
        finalists = progress.finalists[: int(PLAY_OFF_SHARE * counts.evaluations / repeats)]
        if len(finalists) < 2:
            return progress
        exam = Exam(experiment.task, np.tile(experiment.cases, (repeats, 1)), "")
        genomes = np.array([each.genome for each in finalists])
        lifetimes = yield Request.examining(genomes, exam, experiment.run.seed, "play-off")
        counts = replace(counts, confirmations=counts.confirmations + lifetimes.steps.size)
        return Progress(
            counts, progress.search, (finalists[lifetimes.measure("fitness").argmax()],)
        )

    def _find_solver(
        self, before: Progress, genomes: Genomes, lifetimes: Lifetimes, fitness: Array
    ) -> Process[tuple[int | None, int]]:
        """The first individual that meets the goal, and the lifetimes spent on finding out.

        Once the task is solved, only an individual fitter than the champion can replace it.
        """
        goal, spent = self.goal, 0
        if goal is None or fitness.max() < goal.candidate:
            return None, spent
        candidates = fitness >= goal.candidate
        if before.counts.evaluations_to_solve is not None:
            candidates &= fitness > _fitness_of(before.finalists)
        if goal.best_only:
            candidates &= np.arange(len(fitness)) == fitness.argmax()
        for individual in np.flatnonzero(candidates).tolist():
            if self._own_lifetimes_decide(lifetimes.drew[individual].any()):
                mark = lifetimes.measure(goal.exam.measure)[individual]
            else:
                occasion = (
                    self.experiment.run.seed,
                    "confirmation",
                    before.counts.generations,
                    individual,
                )
                for exam in filter(None, [goal.screen, goal.exam]):
                    examined = yield Request.examining(genomes[individual, None], exam, *occasion)
                    if (mark := examined.measure(exam.measure)[0]) < goal.target:
                        break
                spent += len(goal.exam.cases)
            if mark >= goal.target:
                return individual, spent
        return None, spent

    def _own_lifetimes_decide(self, drew: bool) -> bool:
        """Whether the exam would only repeat the evaluation, or the user has waived it."""
        experiment = self.experiment
        if self.goal is None or self.goal.exam.task != experiment.task or self.goal.exam.rules:
            return False
        examined, trained = (set(map(tuple, c)) for c in (self.goal.exam.cases, experiment.cases))
        return not experiment.engine.confirm or (not drew and examined == trained)


def _fitness_of(finalists: tuple[Champion, ...]) -> float:
    return finalists[0].record.fitness if finalists else -math.inf


def _fitness_to_qualify(finalists: tuple[Champion, ...]) -> float:
    """Below a fitness that owes nothing to chance, no runner-up is worth keeping."""
    closed = finalists and (len(finalists) == FINALISTS or not finalists[-1].record.noisy)
    return finalists[-1].record.fitness if closed else -math.inf


def _admit(new: Champion, finalists: tuple[Champion, ...]) -> tuple[Champion, ...]:
    """Each genome keeps one place, by its best evaluation."""
    twins = [each for each in finalists if np.array_equal(each.genome, new.genome)]
    best = max([*twins, new], key=lambda each: each.record.fitness)
    others = [each for each in finalists if each not in twins]
    ranked = sorted([*others, best], key=lambda each: -each.record.fitness)[:FINALISTS]
    certain = next((i for i, each in enumerate(ranked) if not each.record.noisy), FINALISTS)
    return tuple(ranked[: certain + 1])


def _crown(genomes: Genomes, lifetimes: Lifetimes, generation: int, individual: int) -> Champion:
    record = Record(
        generation=generation,
        individual=individual,
        fitness=float(lifetimes.measure("fitness")[individual]),
        edits=lifetimes.edits(individual),
        weight_change=float(lifetimes.weight_change[individual].mean()),
        noisy=bool(lifetimes.drew[individual].any()),
        wiring_change=float(lifetimes.wiring_change[individual].mean()),
    )
    return Champion(genomes[individual].copy(), record)


def evaluation_of(champion: Champion, experiment: Experiment) -> Request:
    """The one that made it champion."""
    record = champion.record
    return Request.training(experiment, champion.genome[None], record.generation, record.individual)


def repeats_its_record(champion: Champion, again: Lifetimes) -> bool:
    """Whether `again`, the lifetimes of its evaluation, went as they did at first, to the bit."""
    then, now = champion.record, _crown(champion.genome[None], again, 0, 0).record
    if (now.fitness, now.edits) != (then.fitness, then.edits):
        return False
    if then.wiring_change is None:  # 0.1 did not count a regrown synapse's change of weight
        return now.weight_change == then.weight_change or then.edits.live["switch"] > 0
    return (now.weight_change, now.wiring_change) == (then.weight_change, then.wiring_change)
