"""In a real Jupyter kernel, whose classes have no file and whose cells can be run again."""

import pytest
from jupyter_client.manager import run_kernel

RULE = """
import neurodev

class Fade(neurodev.SynapticRule):
    name = "fade"

    def change(self, synapse, genes):
        return -{rate} * synapse.weight
"""
STUDY = """
study = neurodev.compare(
    encoding="dense", task="single-pole", plasticity=["none", Fade()], runs=2, budget=50,
    settings={"task.steps": 200}, workers=2, report=False, out="study",
)
print([each.changes for each in study.conditions])
"""


@pytest.fixture
def cell():
    with run_kernel(kernel_name="python3") as kernel:

        def execute(source):
            printed = []
            reply = kernel.execute_interactive(
                source, timeout=120, output_hook=lambda m: printed.append(m["content"].get("text"))
            )
            return reply["content"].get("evalue") or "".join(filter(None, printed))

        yield execute


def test_a_notebooks_rule_reaches_the_workers_and_an_edited_cell_is_noticed(cell):
    assert cell(RULE.format(rate=0.001)) == ""
    assert "['none', 'weights']\n" in cell(STUDY)
    cell(RULE.format(rate=0.001))
    assert "['none', 'weights']\n" in cell(STUDY)
    cell(RULE.format(rate=0.002))
    assert "The code of fade has changed" in cell(STUDY)
