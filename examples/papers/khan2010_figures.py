"""The PCGPANN paper's table 5 and figures 6 to 8, in the calibrated reading.

    python examples/papers/khan2010_figures.py

It runs the study first, unless that is done, and writes khan2010.png.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import neurodev

study = neurodev.compare(Path(__file__).with_name("khan2010-calibrated.toml"), report=False)
solved = {
    (each.task.removesuffix(", zero start"), each.name): [r for r in each.finished if r.solved]
    for each in study.conditions
}
DEV1, DEV2 = "5x5, strategy=dev1", "5x5, strategy=dev2"

print("Table 5: starts balanced, of 625 random ones and of Gruau's")
for task in ("one pole", "two poles"):
    for name in ("static 5x5", DEV1):
        measures = [neurodev.assess(run.out).measures for run in solved[task, name]]
        for key in ("generalization_random", "generalization"):
            counts = np.array([each[key] for each in measures])
            margin = 1.96 * counts.std(ddof=1) / len(counts) ** 0.5
            print(f"  {task}, {name}, {key}: {counts.mean():.0f} +/- {margin:.0f}")


def trace_of(run):
    neurodev.replay(run.out, trace=study.out / "trace.csv")
    return np.genfromtxt(study.out / "trace.csv", delimiter=",", names=True, deletechars="")


plt.style.use("tableau-colorblind10")
figure, panels = plt.subplots(2, 3, figsize=(11, 5.6), layout="constrained")
for axes, task in zip(panels[:, 0], ("one pole", "two poles"), strict=True):
    rows = trace_of(solved[task, DEV1][0])[::1000]
    for column in ("x", "theta1", "theta2")[: 2 + (task == "two poles")]:
        axes.plot(rows["step"], rows[column], label=column)
    axes.set(title=f"Figure 6: {task}", xlabel="step", ylabel="metres or radians")
    axes.set_xticks([0, 50_000, 100_000])
    axes.margins(y=0.25)
    axes.legend(ncols=3, loc="upper center", columnspacing=0.8, handlelength=1)

for (_, outputs, kinds), name in zip(panels, (DEV1, DEV2), strict=True):
    champions = solved["two poles", name]
    editing = [run for run in champions if run.edits.total]
    fired = [trace_of(run)["structural-mutation"] for run in editing]
    for output in fired[:3]:
        outputs.plot(np.arange(len(output)) + 1, output, linewidth=0.6, alpha=0.8)
    outputs.axhline(0.5, color="black", linestyle=":")
    outputs.set(xscale="log", xlabel="step", ylabel="developmental output")
    outputs.set_title(f"Figure 7: three champions of {name[-4:]}")

    live, silent = (
        {
            kind: np.median([getattr(run.edits, part)[kind] for run in editing])
            for kind in editing[0].edits.live
        }
        for part in ("live", "silent")
    )
    kinds.barh(list(live), list(live.values()), label="live")
    kinds.barh(list(live), list(silent.values()), left=list(live.values()), label="silent")
    kinds.set(title=f"Figure 8: {name[-4:]}", xlabel="median edits of those that edit")
    kinds.legend()

    steps = [np.flatnonzero((each > 0.5) == (name == DEV1)) for each in fired]
    early = np.mean([np.mean(each < 1000) for each in steps])
    print(f"{name}: {len(editing)} of {len(champions)} champions edit")
    print(f"  median edits: {np.median(list(map(len, steps))):.0f}; before step 1,000: {early:.0%}")
figure.savefig("khan2010.png", dpi=110)
