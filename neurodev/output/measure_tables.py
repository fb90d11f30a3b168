"""Assessments as tables."""

from statistics import fmean

from neurodev.results.champions import Assessment
from neurodev.util.tables import Table, number_text


def assessment_tables(assessment: Assessment) -> dict[str, Table]:
    """By task: a row for each measure, with a column of means for each condition."""
    tables = {}
    for task in dict.fromkeys(run.task for run in assessment.runs):
        columns: dict[str, dict[str, list[float]]] = {}
        for run in (run for run in assessment.runs if run.task == task):
            for name, value in run.measures.items():
                columns.setdefault(run.condition, {}).setdefault(name, []).append(value)
        fullest_first = sorted(columns.values(), key=len, reverse=True)
        rows = [
            [
                name,
                *(
                    number_text(fmean(own[name])) if name in own else "-"
                    for own in columns.values()
                ),
            ]
            for name in dict.fromkeys(name for own in fullest_first for name in own)
        ]
        tables[task] = Table(["measure", *(name or "value" for name in columns)], rows)
    if len(assessment.runs) == 1:
        (task, (header, cells)) = tables.popitem()
        meaning = assessment.descriptions
        return {task: Table([*header, "meaning"], [[*row, meaning[row[0]]] for row in cells])}
    return tables


def tidy_measures(assessment: Assessment) -> Table:
    rows = [
        (r.task, r.condition, r.seed, *pair) for r in assessment.runs for pair in r.measures.items()
    ]
    return Table(["task", "condition", "seed", "measure", "value"], rows)
