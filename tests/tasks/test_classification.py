import numpy as np
import pytest
from scipy.optimize import linprog

from support import builtin, hand_wired

TASK, CHALMERS = builtin("classification"), builtin("chalmers")
TRAINING = TASK.cases(np.random.default_rng(0))
UNSEEN = TASK.held_out(TRAINING).cases


def examples(case):
    codes = case[1 : 1 + int(case[0])].astype(int)
    return np.c_[codes[:, None] >> np.arange(7) & 1, np.ones(len(codes))], codes >> 7


def genes(k0, **terms):
    """As an encoding carries them, in [0, 1]."""
    return [(k0 + 15.5) / 31, *((terms.get(f"k{i}", 0) + 3.5) / 7 for i in range(1, 11))]


def test_every_question_is_linearly_separable_and_none_held_out_was_seen():
    for case in [*TRAINING, *UNSEEN]:
        inputs, labels = examples(case)
        signs = 1 - 2 * labels[:, None]
        assert linprog(
            np.zeros(8), signs * inputs, -np.ones(len(labels)), bounds=(None, None)
        ).success
    seen = {frozenset(case[1 : 1 + int(case[0])]) for case in TRAINING}
    assert not any(frozenset(case[1 : 1 + int(case[0])]) in seen for case in UNSEEN)


@pytest.mark.parametrize(
    ("answers", "activation", "k0"), [("unit", "sigmoid", 11), ("signed", "tanh", 9)]
)
def test_the_delta_rule_learns_unseen_questions_and_no_rule_guesses(answers, activation, k0):
    task = TASK.replace(answers=answers)

    def score(k0):
        lives = hand_wired(
            task, CHALMERS, [0] * 8, genes(k0, k8=-1, k9=1), activation=activation, cases=UNSEEN
        )
        return lives.measure("fitness")[0]

    assert score(k0) >= 0.95
    assert score(0) == pytest.approx(0.5, abs=0.04)


def test_a_lifetime_equals_the_rule_worked_in_numpy():
    k = {
        "k1": -1,
        "k2": 2,
        "k3": -3,
        "k4": 1,
        "k5": 1,
        "k6": -2,
        "k7": 3,
        "k8": -3,
        "k9": 2,
        "k10": -1,
    }
    values = np.array([{3: 4, -3: -4}.get(each, each) for each in k.values()])
    first, task = np.linspace(-1, 1, 8), TASK.replace(answers="unit", passes=3)
    lives = hand_wired(
        task, CHALMERS, first, genes(5, **k), activation="sigmoid", birth_weights="inherited"
    )
    for case, found in zip(TRAINING, lives.fitness[0], strict=True):
        (inputs, labels), w = examples(case), first
        for a, t in [*zip(inputs, labels, strict=True)] * 3:
            o = 1 / (1 + np.exp(-w @ a))
            terms = np.broadcast_arrays(w, a, o, t, w * a, w * o, w * t, a * o, a * t, o * t)
            w = (w + 2.0 ** (5 - 9) * values @ terms).clip(-20, 20)
        assert found == pytest.approx(1 - abs(1 / (1 + np.exp(-inputs @ w)) - labels).mean())
