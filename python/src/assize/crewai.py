"""The arbiter as a CrewAI tool. This module alone needs CrewAI."""

import json
from typing import Any

from crewai.tools import BaseTool
from pydantic import BaseModel, Field

from .arbiter import Strategy, arbitrate


class Proposal(BaseModel):
    agent: str = Field(description="Who proposes it")
    answer: str = Field(description="What they propose. Equal answers add up")
    confidence: float = Field(default=1, ge=0, le=1)


class Question(BaseModel):
    question: str = Field(description="What is to be decided")
    proposals: list[Proposal]


class ArbitrateTool(BaseTool):
    name: str = "arbitrate"
    description: str = "Makes one answer of several agents' proposals, and says why. A tie is deferred to a person."
    args_schema: type[BaseModel] = Question
    strategy: Strategy | None = None
    home: str | None = None
    program: str = "assize"

    def _run(self, question: str, proposals: list[Any]) -> str:
        plain = [Proposal.model_validate(proposal).model_dump() for proposal in proposals]
        return json.dumps(arbitrate(question, plain, strategy=self.strategy, home=self.home, program=self.program))
