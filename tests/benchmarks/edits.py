"""What `structural-mutation` costs when it fires at every step.

taskset -c 0 python tests/benchmarks/edits.py
"""

from measuring import evolve
from speed import POLE

ALWAYS = "structural-mutation --set structural-mutation.threshold=-1e9"


def nanoseconds(encoding, plasticity):
    command = f"run --encoding {encoding} --plasticity {plasticity} {POLE} --search random"
    *_, run = (evolve(f"{command} --keep-going --budget {budget}") for budget in (600, 20_000))
    return 1e9 * run["seconds"] / run["steps"]


if __name__ == "__main__":
    for encoding in ("cgpann", "dense"):
        static, editing = (nanoseconds(encoding, rule) for rule in ("none", ALWAYS))
        print(f"{encoding}: {static:.0f} ns a step, and {editing:.0f}: {editing / static:.1f}x")
