"""Run one configuration on many seeds, and sum up the results.

python tests/benchmarks/seeds.py --seeds 50 encoding=pcgpann task=double-pole [KEY=VALUE...]
"""

import argparse
import csv
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

import neurodev
from neurodev.config import parse_assignments


def one_run(settings, seed):
    with tempfile.TemporaryDirectory() as out:
        result = neurodev.run(settings=settings, seed=seed, workers=1, out=out)
        with (result.out / "history.csv").open() as history:
            first = next(csv.DictReader(history))
        return {
            "solved": result.solved,
            "evaluations": result.evaluations,
            "confirmations": result.confirmations,
            "held out": result.held_out,
            "first generation changed": float(first["changed"]),
            "champion used plasticity": result.used_plasticity,
            "fitness": result.fitness,
            "fitness when frozen": neurodev.replay(out, freeze=True).fitness,
            "seconds": result.seconds,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="+")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    with ProcessPoolExecutor(arguments.workers, mp_context=get_context("spawn")) as pool:
        runs = list(pool.map(partial(one_run, parse_assignments(arguments.settings)), seeds))
    print(f"{'':26}{'mean':>10}{'std. error':>12}{'median':>10}{'least':>10}{'most':>10}")
    for name in runs[0]:
        values = np.array([run[name] for run in runs], float)
        error = values.std(ddof=1) / len(values) ** 0.5
        spread = "".join(f"{value:10.6g}" for value in np.quantile(values, [0.5, 0, 1]).round(3))
        print(f"{name:26}{round(values.mean(), 3):10.6g}{error:12.3g}{spread}")
