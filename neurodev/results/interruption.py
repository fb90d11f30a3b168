"""What Ctrl-C raises."""

from neurodev.results.runs import RunResult
from neurodev.results.studies import StudyResult


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run or a study. It was saved, and `resume` continues it."""

    def __init__(self, result: RunResult | StudyResult) -> None:
        super().__init__(f"saved in {result.out}")
        self.result = result
