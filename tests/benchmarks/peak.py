"""The core's arithmetic peak: fused multiply-adds that wait for nothing.

taskset -c 0 python tests/benchmarks/peak.py
"""

import timeit

import numpy as np

from neurodev.compiler.jit import compile_tape, register_bytes
from neurodev.compiler.tape import Tape
from neurodev.math import fma, repeat

REGISTERS, PASSES = 12, 10_000_000

if __name__ == "__main__":
    for precision in ("float64", "float32"):
        numbers = np.ones(REGISTERS * register_bytes() // np.dtype(precision).itemsize, precision)
        with Tape(precision) as tape:
            start = tape.load("numbers", precision, 0, len(numbers))
            tape.store("numbers", 0, repeat(PASSES, lambda x: fma(x, 0.5, 1.0), start))
            kernel = compile_tape(tape, tape.cast(0, "int64"), {"numbers": numbers})
        timer = timeit.Timer("call((numbers,))", globals={"call": kernel.call, "numbers": numbers})
        print(
            f"{precision}: {len(numbers) * PASSES / min(timer.repeat(5, 1)) / 1e9:.1f} G a second"
        )
