"""Timing whole processes. Unix only."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time


def measure(command, **environment):
    """The command's JSON, if it prints any, with its wall time and peak memory."""
    began, command = time.perf_counter(), list(map(str, command))
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"failed: {shlex.join(command)}"
    printed = json.loads(output) if output.startswith(b"{") else {}
    return printed | {"wall": time.perf_counter() - began, "mb": usage.ru_maxrss / 1024}


def neurodev(*arguments, **environment):
    return measure([sys.executable, "-m", "neurodev", *arguments], **environment)


def evolve(command, workers=1, **environment):
    """`run` or `compare` with its options, in a folder that is thrown away."""
    with tempfile.TemporaryDirectory() as out:
        options = ["--workers", workers, "--json", "--out", out]
        return neurodev(*command.split(), *options, **environment)
