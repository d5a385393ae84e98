"""Puts a question to `assize arbitrate`."""

import json
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict, cast

Strategy = Literal["vote", "judge", "unanimity", "defer"]


class ArbiterError(RuntimeError):
    """The question was refused, or assize could not be run."""


class Decision(TypedDict):
    status: Literal["resolved", "deferred", "undecided"]
    #: None unless it is resolved.
    answer: Any
    strategy: Strategy
    rationale: str
    #: None unless it was recorded in a home.
    id: str | None
    tally: NotRequired[list[dict[str, Any]]]
    dissent: NotRequired[list[dict[str, Any]]]


def arbitrate(
    question: str,
    proposals: Sequence[Mapping[str, Any]],
    agents: Sequence[Mapping[str, Any]] = (),
    context: Any = None,
    *,
    strategy: Strategy | None = None,
    home: str | os.PathLike[str] | None = None,
    program: str = "assize",
) -> Decision:
    """Each proposal has `agent`, `answer` and optionally `confidence`. With `home`, its config applies and its ledger
    records the decision."""
    command = [program, "arbitrate", "--format=json"]
    command += [f"--strategy={strategy}"] if strategy else []
    command += [f"--home={os.fspath(home)}"] if home else []
    asked = {"question": question, "proposals": list(proposals), "agents": list(agents), "context": context}
    try:
        ran = subprocess.run(command, input=json.dumps(asked), capture_output=True, encoding="utf-8", check=False)
    except OSError as error:
        raise ArbiterError(f"cannot run `{program}` ({error.strerror}): install assize, or give `program`") from error
    if ran.returncode != 0:
        raise ArbiterError(ran.stderr.strip())
    return cast(Decision, json.loads(ran.stdout))


def arbitration_node(*, keys: Mapping[str, str] | None = None, **options: Any) -> Callable[[Any], dict[str, Decision]]:
    """A LangGraph node. It reads `question`, `proposals`, `agents` and `context` from the state, and writes `verdict`.

    `keys` gives any of those five another name, and `options` are those of `arbitrate`.
    """
    names = {name: name for name in ("question", "proposals", "agents", "context", "verdict")} | dict(keys or {})

    def node(state: Any) -> dict[str, Decision]:
        fields = state if isinstance(state, Mapping) else vars(state)
        question, proposals = fields[names["question"]], fields[names["proposals"]]
        agents, context = fields.get(names["agents"]) or (), fields.get(names["context"])
        return {names["verdict"]: arbitrate(question, proposals, agents, context, **options)}

    return node
