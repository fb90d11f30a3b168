"""Studies, assessments and reports as text for people."""

import shlex
from collections.abc import Iterator

from neurodev.analysis.verdict import MOST_OPEN_PAIRS
from neurodev.cli.printing import field, wrapped
from neurodev.output.measure_tables import assessment_tables
from neurodev.output.study_tables import condition_tables, tests_table
from neurodev.results.champions import Assessment, Report
from neurodev.results.studies import StudyProgress, StudyResult, StudyStart

_MOST_TESTS = 100  # to print


def start_text(start: StudyStart) -> Iterator[str]:
    for task, conditions in start.conditions.items():
        yield field("task", task)
        yield wrapped(field("conditions", ""), " | ".join(conditions))
    yield field("runs", f"{start.runs} of each, with seeds from {start.seed}")
    yield field("measure", start.measure.replace("_", " "))
    yield from (wrapped(field("note", ""), note) for note in start.notes)


def progress_text(progress: StudyProgress) -> str:
    text = f"{progress.stage}: {progress.ended:,} of {progress.runs:,} runs"
    left = progress.seconds_left
    if not left:
        return text
    amount, unit = (
        (left, "s") if left < 90 else (left / 60, "min") if left < 5400 else (left / 3600, "h")
    )
    return f"{text}, about {max(1, amount):,.0f} {unit} left"


def study_text(study: StudyResult) -> Iterator[str]:
    for task, verdict in study.verdict.items():
        yield f"{task} (with 95% intervals)"
        tables = list(condition_tables([c for c in study.conditions if c.task == task]).values())
        tests = [test for test in study.tests if test.task == task]
        if MOST_OPEN_PAIRS < len(tests) <= _MOST_TESTS:  # the verdict may not spell out so many
            tables.append(tests_table(tests, study.measures[task]))
        for table in tables:
            yield from [*table.aligned(), ""]
        yield from (wrapped("", sentence) for sentence in verdict)
        yield ""
    yield from (wrapped(field("note", ""), note) for note in study.notes)
    yield field("saved in", str(study.out))
    if study.report:
        yield field("report", str(study.report))
    command = "resume" if not study.complete else "assess" if study.report else "report"
    yield field("next", f"neurodev {command} {shlex.quote(str(study.out))}")


def assessment_text(assessment: Assessment) -> Iterator[str]:
    for task, table in assessment_tables(assessment).items():
        if len(assessment.runs) > 1:
            yield f"{task}: means over the champions"
        yield from table.aligned()
        yield ""
    yield from (wrapped("", remark) for remark in assessment.remarks)


def report_text(report: Report) -> Iterator[str]:
    yield field("page", str(report.page))
    yield field("figures", f"{len(report.figures)} files in {report.page.parent / 'figures'}")
    yield field("tables", f"{len(report.tables)} files in {report.page.parent / 'tables'}")
