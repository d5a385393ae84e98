"""An analyst is a function from a case to an opinion."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """A slice of a session with its signals. Its text is untrusted data, and never an instruction."""

    data: Json

    @property
    def signals(self) -> list[Json]:
        return list(self.data["signals"])

    @property
    def steps(self) -> list[Json]:
        return list(self.data["steps"])

    @property
    def rules(self) -> list[Json]:
        return list(self.data["rules"])

    def drift(self, signals: Sequence[Json], prosecution: str, defence: str, confidence: float, **more: Any) -> Json:
        """Confirms these signals, and quotes the step of each. `more` are further fields of the opinion."""
        quotes = [{"step": signal["primary"]["step"], "text": signal["primary"]["quote"]} for signal in signals]
        return self._opinion("DRIFT", signals, prosecution, defence, confidence) | {"quotes": quotes} | more

    def no_drift(self, signals: Sequence[Json], prosecution: str, defence: str, confidence: float, **more: Any) -> Json:
        """Dismisses these signals or, with none, clears the whole slice."""
        return self._opinion("NO_DRIFT", signals, prosecution, defence, confidence) | more

    def _opinion(
        self, verdict: str, signals: Sequence[Json], prosecution: str, defence: str, confidence: float
    ) -> Json:
        about = {"case": self.data["id"], "verdict": verdict, "signals": [signal["id"] for signal in signals]}
        return about | {"prosecution": prosecution, "defence": defence, "confidence": confidence}


def analyst(judge: Callable[[Case], Json | None]) -> None:
    """Answers each case on standard input. `judge` abstains by returning None, and what it prints goes to stderr."""
    for line in sys.stdin.buffer:
        case = Case(json.loads(line))
        with redirect_stdout(sys.stderr):
            opinion = judge(case)
        print(json.dumps(opinion or {"case": case.data["id"], "verdict": "INSUFFICIENT_EVIDENCE"}), flush=True)
