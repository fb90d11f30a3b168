"""One generation: ask, evaluate, look for a solver, tell."""

import math
from typing import NamedTuple

import numpy as np

from neurodev.contracts.encoding import Genomes
from neurodev.contracts.search import Outcomes
from neurodev.engine.results import Lifetimes
from neurodev.errors import PluginError
from neurodev.evaluation import Evaluator
from neurodev.experiment import Experiment
from neurodev.network import Array
from neurodev.progress import Champion, Counts, Progress, Record
from neurodev.reports import Generation, StopReason
from neurodev.streams import generator

NON_FINITE_PATIENCE = 500  # evaluations in a row


class Advance(NamedTuple):
    progress: Progress
    row: Generation
    whole: bool  # if not, the run ended within this generation, and the search was not told


class Evolution:
    def __init__(self, experiment: Experiment, workers: int) -> None:
        self.experiment, self.evaluator = experiment, Evaluator(experiment, workers)
        self.goal = experiment.task.goal(experiment.cases)

    def stop_reason(self, counts: Counts) -> StopReason | None:
        run = self.experiment.run
        if counts.evaluations_to_solve is not None and not run.keep_going:
            return "solved"
        spent = counts.evaluations >= run.budget
        if counts.non_finite_streak >= (counts.evaluations if spent else NON_FINITE_PATIENCE):
            return "non-finite"
        return "budget" if spent else None

    def advance(self, before: Progress) -> Advance:
        experiment, counts, search = self.experiment, before.counts, self.experiment.search
        state = {name: array.copy() for name, array in before.search.items()}
        rng = generator(experiment.run.seed, "search", counts.generations)
        asked = search.ask(state, experiment.space, rng)
        if not len(asked):
            raise PluginError(f"The search '{search.name}' asked for no genomes.")
        genomes = asked[: experiment.run.budget - counts.evaluations]
        lifetimes = self.evaluator.train(genomes, counts.generations)
        fitness = lifetimes.measure("fitness")

        solver, confirmations = self._find_solver(before, genomes, lifetimes, fitness)
        stops = solver is not None and not experiment.run.keep_going
        counted = solver + 1 if solver is not None and stops else len(genomes)
        whole = not stops and counted == len(asked)
        if whole:
            outcomes = Outcomes(
                fitness.copy(),
                lifetimes.behaviour.mean(axis=1),
                np.asarray(lifetimes.drew.any(axis=1)),
            )
            search.tell(state, asked, outcomes)

        fitness = fitness[:counted]
        finite = fitness[fitness > -math.inf]
        best, champion = int(fitness.argmax()), before.champion
        to_solve = counts.evaluations_to_solve
        if solver is not None:
            champion = _crown(genomes, lifetimes, counts.generations, solver)
            to_solve = to_solve or counts.evaluations + solver + 1
        elif to_solve is None and fitness[best] > _fitness_of(champion):
            champion = _crown(genomes, lifetimes, counts.generations, best)

        after = Counts(
            generations=counts.generations + 1,
            evaluations=counts.evaluations + counted,
            evaluations_to_solve=to_solve,
            steps=counts.steps + int(lifetimes.steps[:counted].sum()),
            confirmations=counts.confirmations + confirmations,
            non_finite=counts.non_finite + counted - len(finite),
            non_finite_streak=0 if len(finite) else counts.non_finite_streak + counted,
        )
        changed = lifetimes.changed()[:counted]
        row = Generation(
            generation=counts.generations,
            evaluations=after.evaluations,
            steps=after.steps,
            best=float(fitness[best]),
            mean=float(finite.sum()) / len(finite) if len(finite) else -math.inf,
            champion=_fitness_of(champion),
            changed=int(np.count_nonzero(changed)) / changed.size,
            non_finite=after.non_finite,
        )
        state = {name: np.asarray(value) for name, value in state.items()}
        return Advance(Progress(after, state, champion), row, whole)

    def _find_solver(
        self, before: Progress, genomes: Genomes, lifetimes: Lifetimes, fitness: Array
    ) -> tuple[int | None, int]:
        """The first individual that meets the goal, and the lifetimes spent on finding out.

        Once the task is solved, only an individual fitter than the champion can replace it.
        """
        goal, spent = self.goal, 0
        if goal is None:
            return None, spent
        candidates = fitness >= goal.candidate
        if before.counts.evaluations_to_solve is not None:
            candidates &= fitness > _fitness_of(before.champion)
        if goal.best_only:
            candidates &= np.arange(len(fitness)) == fitness.argmax()
        for individual in np.flatnonzero(candidates).tolist():
            if self._own_lifetimes_decide(lifetimes.drew[individual].any()):
                mark = lifetimes.measure(goal.exam.measure)[individual]
            else:
                occasion = "confirmation", before.counts.generations, individual
                mark = self.evaluator.examine(genomes[individual], goal.exam, *occasion)
                spent += len(goal.exam.cases)
            if mark >= goal.target:
                return individual, spent
        return None, spent

    def _own_lifetimes_decide(self, drew: bool) -> bool:
        """Whether the exam would only repeat the evaluation, or the user has waived it."""
        experiment = self.experiment
        if self.goal is None or self.goal.exam.task != experiment.task:
            return False
        examined, trained = (set(map(tuple, c)) for c in (self.goal.exam.cases, experiment.cases))
        return not experiment.engine.confirm or (not drew and examined == trained)


def _fitness_of(champion: Champion | None) -> float:
    return champion.record.fitness if champion else -math.inf


def _crown(genomes: Genomes, lifetimes: Lifetimes, generation: int, individual: int) -> Champion:
    record = Record(
        generation=generation,
        individual=individual,
        fitness=float(lifetimes.measure("fitness")[individual]),
        edits=lifetimes.edits(individual),
        weight_change=float(lifetimes.weight_change[individual].mean()),
    )
    return Champion(genomes[individual].copy(), record)
