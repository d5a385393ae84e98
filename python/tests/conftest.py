"""Every test runs the real binaries, which must be on the PATH, in a scratch HOME."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/transcripts"

# The frameworks read these when they are imported.
os.environ |= {"CREWAI_DISABLE_TELEMETRY": "true", "CREWAI_TRACING_ENABLED": "false", "OTEL_SDK_DISABLED": "true"}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("XDG_", "CLAUDE", "CODEX_", "GEMINI_", "SAALIS_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ASSIZE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


def run(*words):
    return subprocess.run(["assize", *map(str, words)], capture_output=True, check=True).stdout


def report(*flags):
    return json.loads(run("run", EXAMPLES, "--format=json", *flags))
