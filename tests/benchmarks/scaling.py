"""How a study scales with workers and with runs. It needs two idle cores.

python tests/benchmarks/scaling.py
"""

from measuring import evolve

MINUTE = "compare --encoding direct --task t-maze --plasticity none --plasticity modulated"
MINUTE += " --runs 16 --budget 20000 --keep-going --no-report"
MANY = "compare --encoding pcgpann --task double-pole --no-report --runs"

if __name__ == "__main__":
    evolve(MINUTE.replace("20000", "1200")), evolve(f"{MANY} 50")  # these compile
    one, two = (evolve(MINUTE, workers)["wall"] for workers in (1, 2))
    print(f"1 worker {one:.1f} s, 2 workers {two:.1f} s: {one / two:.2f}x")
    for runs in (50, 500):
        study = evolve(f"{MANY} {runs}")
        print(f"{runs} runs: {study['wall']:.1f} s, {study['mb']:.0f} MB")
