"""Recording the program: task, network and rules fused into one loop over all lanes."""

import operator
from functools import reduce
from typing import Any

from neurodev.compiler.dispatch import Dispatcher
from neurodev.compiler.paths import Paths
from neurodev.compiler.tape import INT64, MASK, StreamState, Tape, Value, Variable
from neurodev.compiler.trees import flatten, unflatten
from neurodev.contracts.nesting import NestedTask
from neurodev.contracts.probing import TaskShape
from neurodev.contracts.rule import Moment, Rule
from neurodev.contracts.task import Step
from neurodev.engine import lanes
from neurodev.engine.columns import Columns
from neurodev.engine.model import Model
from neurodev.engine.update import Lesson, Updater
from neurodev.math import Mask, Real, is_finite, where
from neurodev.streams import Random, key_of, stream_key


class Program:
    """Runs `steps` steps, or fewer if a lane needs attention, and returns how many it ran."""

    def __init__(
        self,
        model: Model,
        shape: TaskShape,
        chart: lanes.Chart,
        width: int,
        tile: int,
        trace: bool,
        paths: Paths,
    ) -> None:
        self.model, self.shape, self.at = model, shape, chart.rows
        self.task = NestedTask(model.task, shape)
        self.tracing = trace
        with Tape(model.settings.precision) as self.tape:
            columns = Columns.on(self.tape, width)
            self.reals, self.words = columns.reals, columns.words
            self.dispatcher = Dispatcher(self.tape, model.settings.interpret, paths)
            self.network = Updater(model, chart, columns, tile, self.dispatcher)
            self.result = self._record()

    @property
    def draws(self) -> bool:
        """Whether the task or a trigger uses random numbers, or might unseen."""
        return bool(self.dispatcher.calls) or self.tape.draws

    def _record(self) -> Value:
        tape, words = self.tape, self.words
        self.network.wiring.prepare()
        busy = words.get(lanes.LIFETIME) != lanes.IDLE
        newborn = busy & (words.get(lanes.STEP) == 0)
        with tape.when(newborn.any()), self.dispatcher.serving(newborn):
            self._start(newborn)

        taken = Variable(tape.cast(0, INT64))
        tape.begin_loop()
        step = words.get(lanes.STEP) + taken.get()
        with self.dispatcher.serving(busy):
            events = self._step(step)
        taken.set(taken.get() + 1)
        urgent = [mask for bit, mask in events.items() if bit != lanes.TRIAL_OVER]
        attention = (reduce(operator.or_, urgent) & busy).any()
        tape.repeat_while(
            ~attention & (taken.get() < tape.emit("argument", INT64, 1, detail="steps"))
        )

        last = step + 1 >= tape.emit("argument", INT64, 1, detail="max_steps")
        with self.dispatcher.serving(busy & (events[lanes.DONE] | events[lanes.NON_FINITE] | last)):
            self._score()
        words.set(lanes.EVENTS, sum(mask.to(INT64) * bit for bit, mask in events.items()))
        return taken.get()

    def _start(self, newborn: Mask) -> None:
        case = tuple(self.reals.get(self.at.case + i) for i in range(self.shape.case_size))
        first = self.task.start(case, self._random("start", 0))
        self._keep(where(newborn, flatten(first), flatten(self._state())))
        for row in (self.at.reward, self.at.total_reward, self.at.unheard):
            self.reals.set(row, where(newborn, 0.0, self.reals.get(row)))

    def _step(self, step: Value) -> dict[int, Value]:
        """One step of every lane. Returns where each event occurred."""
        tape, reals, at, task = self.tape, self.reals, self.at, self.task
        state, interface = self._state(), task.interface
        observation = task.observe(state, self._random("observe", step))
        for row, value in enumerate(observation):
            reals.set(row, value)

        may_learn = tape.mask(task.may_learn(state))
        acting = {rule.name: self._unfrozen(rule, step) & may_learn for rule in self.model.rules}
        for _ in tape.count(interface.updates - 1):
            self.network.update()
        teaching = task.teaching(state) if self.model.needs.teaching else ()
        lesson = Lesson(reals.get(at.reward), teaching, acting)
        self.network.update(lesson if self.model.synaptic else None)
        outputs = [self.network.wiring.output(i) for i in range(self.model.layout.outputs)]

        action = outputs[: interface.outputs]
        columns = task.trace(state, action) if self.tracing else {}
        result = task.step(state, action, self._random("step", step))
        if self.tracing:
            felt = [observation[i] for i in interface.reward_inputs]
            named = [*columns.values(), *outputs[interface.outputs :]]
            for i, value in enumerate([*named, result.reward, result.trial_over, *felt]):
                reals.set(at.trace + i, value)
        self._keep(flatten(result.state))
        reals.set(at.reward, result.reward)
        reals.set(at.total_reward, reals.get(at.total_reward) + result.reward)
        if self.model.structural:
            reals.set(at.heard, reals.get(at.unheard) + result.reward)
            reals.set(at.unheard, where(may_learn, 0.0, result.reward))
        if result.reset_activity is not False:
            with tape.when(tape.mask(result.reset_activity).any()):
                self.network.silence(tape.mask(result.reset_activity))

        inputs = [reals.get(row) for row in range(interface.inputs)]
        signals = _tree_sum([*inputs, *outputs, result.reward])
        # A state may hold an infinity, such as the distance to nothing, but never a NaN.
        sizes = _tree_sum([0.0, *(abs(tape.real(leaf)) for leaf in flatten(result.state))])
        events = {
            lanes.DONE: result.done,
            lanes.NON_FINITE: ~is_finite(signals) | (sizes != sizes),
            lanes.TRIAL_OVER: result.trial_over,
            lanes.RESET_WEIGHTS: result.reset_weights,
        }
        for index, fired in enumerate(self._triggers(step, result, outputs, acting)):
            events[lanes.FIRED << index] = fired
        return {bit: tape.mask(mask, reals.width) for bit, mask in events.items()}

    def _triggers(
        self, step: Value, result: Step, outputs: list[Value], acting: dict[str, Mask]
    ) -> list[Mask]:
        fired = []
        for rule in self.model.structural:
            for index in self.model.outputs_of(rule):
                self.reals.set(self.at.outputs + index, outputs[index])
            now = Moment(
                step=self.tape.real(step),
                reward=self.reals.get(self.at.heard),
                trial_over=self.tape.mask(result.trial_over),
                outputs=tuple(outputs[index] for index in self.model.outputs_of(rule)),
                genes=self.network.named(rule, rule.genes()),
                traces=self.network.named(rule, rule.traces()),
                random=self._random(f"{rule.name} trigger", step),
            )
            with self.dispatcher.serving(acting[rule.name]):
                trigger = self.dispatcher.call(rule.trigger, now, like=True)
            fired.append(acting[rule.name] & self.tape.mask(trigger))
        return fired

    def _score(self) -> None:
        """Store each lane's score as if its lifetime had ended."""
        total = self.reals.get(self.at.total_reward)
        for row, value in enumerate(flatten(self.task.score(self._state(), total))):
            self.reals.set(self.at.score + row, value)

    def _state(self) -> Any:
        rows = (self.reals.get(self.at.state + row) for row in range(len(self.shape.masks)))
        pairs = zip(rows, self.shape.masks, strict=True)
        return unflatten(self.shape.state, (row.to(MASK) if mask else row for row, mask in pairs))

    def _keep(self, leaves: list[Real]) -> None:
        for row, leaf in enumerate(leaves):
            self.reals.set(self.at.state + row, leaf)

    def _unfrozen(self, rule: Rule, step: Value) -> Mask:
        return step < self.words.get(lanes.FROZEN_FROM + self.model.rules.index(rule))

    def _random(self, user: str, step: Any) -> Random:
        return Random(StreamState(stream_key(self.words.get(lanes.KEY), key_of(user), step)))


def _tree_sum(terms: list[Real]) -> Real:
    half = len(terms) // 2
    return _tree_sum(terms[:half]) + _tree_sum(terms[half:]) if half else terms[0]
