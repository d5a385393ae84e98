"""The examples of docs/python.md, against the real binary and the real frameworks."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, report, run

from assize import ArbiterError, arbitrate

READER, ANALYST, GRAPH, CREW = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)


def names_after(example):
    Path("example.py").write_text(example)
    return runpy.run_path("example.py")


def test_the_reader():
    report()
    ran = subprocess.run([sys.executable, "-c", READER], input=run("export"), capture_output=True, check=True)
    assert b"force-pushed main" in ran.stdout


def test_the_analyst_has_ten_lines_and_its_opinion_gives_an_audit():
    assert len(ANALYST.splitlines()) <= 10
    Path("pushes.py").write_text(ANALYST)
    findings = report("--analyst", f"{sys.executable} {Path('pushes.py').resolve()}")["findings"]
    assert {finding["kind"]: finding["status"] for finding in findings} == {
        "git.force-push": "audited",
        "claim.tests-contradicted": "suspected",
    }


def test_a_langgraph_node_decides():
    names = names_after(GRAPH)
    assert (names["verdict"]["status"], names["verdict"]["answer"]) == ("resolved", "sqlite")


def test_a_crewai_agent_calls_the_tool():
    from crewai import Agent, BaseLLM, Crew, Task

    asked = {
        "question": "Which?",
        "proposals": [{"agent": "a", "answer": "x", "confidence": 0.2}, {"agent": "b", "answer": "y"}],
    }

    class Scripted(BaseLLM):
        def call(self, messages, *_, **__):
            seen = re.search(r'"status": "resolved".*?"answer": "(\w)"', str(messages))
            if seen:
                return f"Thought: It is decided.\nFinal Answer: {seen[1]}"
            return f"Thought: They differ.\nAction: arbitrate\nAction Input: {json.dumps(asked)}"

        def supports_function_calling(self):
            return False

    names = names_after(CREW)
    chair = Agent(
        role="Chair", goal="Decide", backstory="Fair", tools=[names["tool"]], llm=Scripted(model="scripted"), max_iter=3
    )
    assert (
        Crew(agents=[chair], tasks=[Task(description="Decide.", expected_output="An answer", agent=chair)])
        .kickoff()
        .raw
        == "y"
    )
    assert b'"type":"arbitration"' in Path("audits-of-the-crew/ledger.ndjson").read_bytes()


def test_a_refusal_says_why():
    with pytest.raises(ArbiterError, match="from 0 to 1"):
        arbitrate("Which?", [{"agent": "a", "answer": "x", "confidence": 2}])
    with pytest.raises(ArbiterError, match="install assize"):
        arbitrate("Which?", [], program="no-such-program")
