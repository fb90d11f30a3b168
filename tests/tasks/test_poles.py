import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from neurodev import Activation, Layer, Layout, Random
from neurodev.experiment.config import merge
from neurodev.experiment.resolve import resolve
from neurodev.util.trees import flatten
from support import builtin, engine_for, in_lanes, static_networks

DOUBLE, SINGLE = builtin("double-pole"), builtin("single-pole")


def drive(task, forces, angle=0.07):
    """The motion after these forces, computed in SIMD lanes."""

    def go(angle):
        state = task.start((0.0 * angle, 0.0, angle, 0.0), None)
        for force in forces:
            state = task.step(state, [force / 10], None).state
        return state.motion

    return in_lanes(go, [angle])[:, 0]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (
            DOUBLE.replace(track_friction=0),
            [0.005712954, 0.005489299, 0.066349312, 0.088702294, -0.118816993, -1.044320728],
        ),
        (DOUBLE, [0.005710875, 0.005453467, 0.066352466, 0.088757548, -0.118781459, -1.043609988]),
        (SINGLE, [0.005708812, 0.005001889, 0.066354995, 0.089421899]),
    ],
)
def test_five_actions_give_the_known_states(task, expected):
    np.testing.assert_allclose(drive(task, [10, -10, 5, -5, 0.5]), expected, rtol=0, atol=6e-10)


def lagrange(_, y, force, cart, poles):
    """Lagrange's equations for rods on a cart, as a mass matrix: not Wieland's elimination."""
    matrix, load = np.zeros((1 + len(poles),) * 2), np.zeros(1 + len(poles))
    matrix[0, 0], load[0] = cart + sum(m for m, _ in poles), force - math.copysign(0.0005, y[1])
    for i, (m, half) in enumerate(poles, start=1):
        angle, spin = y[2 * i], y[2 * i + 1]
        matrix[0, i] = matrix[i, 0] = m * half * math.cos(angle)
        matrix[i, i] = 4 / 3 * m * half**2
        load[0] += m * half * spin**2 * math.sin(angle)
        load[i] = m * 9.8 * half * math.sin(angle) - 2e-6 * spin
    return np.column_stack([y[1::2], np.linalg.solve(matrix, load)]).ravel()


@pytest.mark.parametrize(
    ("task", "cart", "poles"),
    [
        (DOUBLE, 1, [(0.1, 0.5), (0.01, 0.05)]),
        (SINGLE.replace(pole_length=3, pole_mass=0.4), 1, [(0.4, 1.5)]),
        (DOUBLE.replace(cart_mass=2, short_pole_length=0.6), 2, [(0.1, 0.5), (0.01, 0.3)]),
    ],
)
def test_motion_matches_an_independent_integrator(task, cart, poles):
    forces = [8, 3, -2, 6, -4, 1, -5, 2]  # the cart never reverses, so friction is smooth
    y = np.zeros(2 + 2 * len(poles))
    y[2] = 0.3
    for force in forces:
        solved = solve_ivp(
            lagrange, (0, 0.02), y, "DOP853", args=(force, cart, poles), rtol=1e-12, atol=1e-14
        )
        y = solved.y[:, -1]
    np.testing.assert_allclose(drive(task, forces, 0.3), y, rtol=2e-5, atol=1e-8)


def test_euler_takes_two_plain_steps():
    y = np.array([0, 0, 0.07, 0])
    for _ in range(2):
        y = y + 0.01 * lagrange(0, y, 10, 1, [(0.1, 0.5)])
    np.testing.assert_allclose(drive(SINGLE.replace(integrator="euler"), [10]), y, atol=1e-15)


def live(task, gains, bias=0.0, cases=None, **options):
    """Lifetimes of a linear controller."""
    count, unit = len(gains), (Activation("identity", lambda x: x),)
    layout = Layout(count, 1, (Layer(1, count, range(count), (range(count),)),), unit)
    arrays = {"source": range(count), "weight": gains, "on": [1] * count, "bias": [bias]}
    networks = static_networks(**arrays, activation=[0], output=[count])
    engine = engine_for(task, layout, weight_limit=100, **options)
    return engine.run(networks, np.array([0]), task.cases(None) if cases is None else cases)


@pytest.mark.parametrize(
    ("task", "output", "fails_on"),
    [(DOUBLE, 1, 5), (SINGLE, 1, 10), (DOUBLE, 0, 28), (SINGLE, 0, 23)],
)
def test_a_constant_force_fails_on_the_known_action(task, output, fails_on):
    task = task.replace(start_angle=math.degrees(0.07))
    lives = live(task, [0] * task.interface().inputs, output)
    assert (lives.steps[0, 0], lives.fitness[0, 0]) == (fails_on, fails_on - 1)
    assert lives.counters["balanced"][0, 0] == 0


@pytest.mark.parametrize(
    ("settings", "forces"),
    [({}, [-10, -3, -10 / 256, 10 / 256, 10]), ({"force": "bang-bang"}, [-10, -10, -10, 10, 10])],
)
def test_outputs_become_forces(settings, forces):
    assert in_lanes(DOUBLE.replace(**settings).push, [-4, -0.3, -1e-9, 0, 1])[0].tolist() == forces


BALANCER = [0.24, 2.0, 0.8, 2.5]  # a hand-tuned single-pole controller


def test_a_hand_written_controller_balances_for_the_whole_lifetime():
    lives = live(SINGLE, BALANCER)
    assert (lives.fitness[0, 0], lives.counters["balanced"][0, 0]) == (100_000, 1)


@pytest.mark.parametrize(
    ("gains", "least", "most"),
    [(BALANCER, 1000, 1000), ([0.3, 0, 0.4, 0.05], 100, 999), ([0] * 4, 1, 99)],
)
def test_damping_fitness_is_gruaus_formula(gains, least, most):
    lives = live(SINGLE.replace(fitness="damping"), gains, log_steps=True)
    # The same controller for one step more shows the state after the last action too.
    longer = live(SINGLE.replace(steps=1001), gains, log_steps=True)
    survived = min(int(longer.fitness[0, 0]), 1000)
    assert least <= survived <= most
    wobble = sum(abs(longer.log.columns[name]) for name in ("x", "x_dot", "theta1", "theta1_dot"))
    calm = 0.75 / wobble[survived - 99 : survived + 1].sum() if survived >= 100 else 0
    assert lives.fitness[0, 0] == pytest.approx(0.1 * survived / 1000 + 0.9 * calm, rel=1e-12)


def test_hidden_velocities_leave_the_scaled_positions():
    state = DOUBLE.start((1.2, 5, 0.26, 5), None)
    task = DOUBLE.replace(velocities=False, bias_input=True)
    assert task.observe(state, None) == pytest.approx([0.5, 0.5, 0, 1])


def test_random_starts_fill_the_papers_ranges():
    task = DOUBLE.replace(starts="random")
    starts = np.array([flatten(task.start([0] * 4, Random([key, 0])).motion) for key in range(500)])
    np.testing.assert_allclose(starts.max(axis=0), [2.4, 0, 0.6, 0, 0.6, 0], rtol=0.03)
    np.testing.assert_allclose(starts.min(axis=0), [-2.4, 0, -0.6, 0, -0.6, 0], rtol=0.03)


def test_held_out_starts_are_gruaus_grid_without_the_training_start():
    grid = DOUBLE.held_out(DOUBLE.cases(None)).cases
    assert len(grid) == 625
    np.testing.assert_allclose(np.unique(grid[:, 0]), [-1.944, -1.08, 0, 1.08, 1.944])
    np.testing.assert_allclose(np.degrees(np.unique(grid[:, 3])), [-7.74, -4.3, 0, 4.3, 7.74])
    for task in (DOUBLE.replace(starts="zero"), DOUBLE.replace(start_angle=1.8)):
        assert len(task.held_out(task.cases(None)).cases) == 624


def test_the_papers_preset_sets_every_component():
    paper = resolve(merge({"encoding": "pcgpann", "task": "double-pole", "preset": "khan2010"}))
    assert (paper.task.force, paper.task.integrator, paper.task.starts) == (
        "bang-bang",
        "euler",
        "zero",
    )
    assert (paper.encoding.rows, paper.encoding.columns, paper.encoding.mutation_rate) == (
        5,
        5,
        0.1,
    )
    assert (paper.engine.weight_limit, paper.rules[0].threshold, paper.search.patience) == (1, 0, 0)
