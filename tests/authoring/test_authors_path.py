"""From an empty folder to a result, with real installations in a throw-away environment."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from neurodev import InputError, new_plugin
from neurodev.authoring.scaffold import PLUGIN_KINDS
from support import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell")


@pytest.fixture
def shell(tmp_path_factory):
    """Runs commands in an environment that sees this one's packages, but installs into its own."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "outer.pth").write_text(
        f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    )
    for tool in ("pip", "pytest", "neurodev"):
        (home / "bin" / tool).write_text(f'#!/bin/sh\nexec "{home}/bin/python" -P -m {tool} "$@"\n')
        (home / "bin" / tool).chmod(0o755)
    # pip reads its "no" option backwards: 0 turns build isolation off.
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    environment = os.environ | offline | {"PATH": f"{home}/bin{os.pathsep}{os.environ['PATH']}"}

    def run(command):
        done = subprocess.run(
            ["sh", "-ec", command], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("kind", PLUGIN_KINDS)
def test_a_new_plugin_installs_conforms_and_passes_its_tests(shell, kind):
    steps = shell(f"neurodev plugin new my-{kind} --kind {kind}").partition("Next:")[2]
    output = shell(steps)
    assert f"my-{kind} conforms." in output
    assert "2 passed" in output


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("tutorial", ["bcm conforms.", "change runs in SIMD lanes", "Solved in"]),
        ("tutorial-structural", ["restless conforms.", "edit is compiled", "topology"]),
        ("tutorial-task", ["bandit conforms.", "step runs in SIMD lanes", "Solved in"]),
    ],
)
def test_the_tutorials(shell, page, expected):
    """A Python block that starts with a file's name is that file. Any other is a script."""
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL)
    output = ""
    for language, code in blocks:
        if named := re.match(r"# (\S+\.py)\n", code):
            Path(named[1]).write_text(code)
        else:
            output += shell(code if language == "sh" else f"python -c {shlex.quote(code)}")
    assert [each for each in expected if each not in output] == []


def test_the_example_package_installs_and_an_edit_to_it_reaches_the_next_run(shell):
    shell(f"cp -r {shlex.quote(str(ROOT / 'examples/rules'))} . && pip install -e ./rules")
    assert {"oja", "swap-weakest", "connect-correlated"} <= set(
        shell("neurodev list rules").split()
    )
    run = "neurodev run --encoding dense --task noise --plasticity oja+swap-weakest --budget 1"
    results = [re.search("in its evaluation.*\\n.*", shell(run))[0]]
    for file, old, new in (
        ("oja", "genes.rate *", "genes.rate / 9 *"),
        ("swap_weakest", "self.share *", "self.share / 9 *"),
    ):
        source = Path(f"rules/neurodev_example_rules/{file}.py")
        source.write_text(source.read_text().replace(old, new))
        results.append(re.search("in its evaluation.*\\n.*", shell(run))[0])
    assert len(set(results)) == 3


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("fine", "synapse", "Did you mean 'synaptic'"),
        ("../up", "task", "cannot be a name"),
        ("a+b", "task", "cannot be a name"),
        ("Dense", "encoding", "is taken"),
        ("engine", "synaptic", "is taken"),
        ("mine", "task", "already exists"),
    ],
)
def test_bad_names_are_refused_and_nothing_is_written(name, kind, message):
    Path("mine").mkdir()
    with pytest.raises(InputError, match=message):
        new_plugin(name, kind)
    assert list(Path().rglob("*")) == [Path("mine")]
