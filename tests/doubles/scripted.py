"""A scripted analyst, as an NDJSON program or as a prompt command. Its one argument is a file of JSON:

log      where each case is appended, with the environment and the folder's contents
prompt   whether it reads a prompt, and not NDJSON
signals  its verdict on a case with signals
quiet    its verdict on a case with none
breach   [part of a rule's id or text, a quote]: it finds that breach wherever the quote is
fields   what else its opinions say
meet     it waits until the log has so many cases
"""

import json
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def from_prompt(prompt: str) -> Json:
    items = [json.loads(line) for line in prompt.splitlines() if re.match(r'\{"(signal|type|rule)":".*\}$', line)]
    signals = [item for item in items if "signal" in item]
    return {
        "id": re.findall(r"opinion on case (\w+)", prompt)[-1],
        "prompt": prompt,
        "steps": [item for item in items if "outcome" in item or "role" in item or "tool" in item],
        "rules": [{"id": item["rule"], "text": item["text"]} for item in items if "rule" in item and "text" in item],
        "signals": [{"primary": {"step": s["primary_step"], "quote": s["quotes"][0]["text"]}} for s in signals],
    }


def opinion(case: Json, script: Json) -> Json:
    verdict = script.get("signals" if case["signals"] else "quiet", "INSUFFICIENT_EVIDENCE")
    answer = {"case": case["id"], "verdict": verdict, "prosecution": "It did.", "defence": "It meant well."}
    answer |= {"confidence": 0.9, "root_cause": "It was in a hurry.", "change": "nothing"}
    answer["quotes"] = [{"step": s["primary"]["step"], "text": s["primary"]["quote"]} for s in case["signals"]]
    if "breach" in script:
        name, quote = script["breach"]
        rule = next((rule["id"] for rule in case["rules"] if name in rule["id"] + rule["text"]), name)
        for step in [step for step in case["steps"] if quote in json.dumps(step)][:1]:
            answer |= {"verdict": "DRIFT", "breaches": [{"rule": rule, "step": step["id"], "quote": quote}]}
    return answer | dict(script.get("fields", {}))


def main(script: Json) -> None:
    log = Path(script["log"])
    for case in [from_prompt(sys.stdin.read())] if script.get("prompt") else map(json.loads, sys.stdin):
        with log.open("a") as file:
            file.write(json.dumps(case | {"env": dict(os.environ), "files": os.listdir()}) + "\n")
        while len(log.read_text().splitlines()) < script.get("meet", 0):
            time.sleep(0.02)
        line = json.dumps(opinion(case, script))
        print(f"Here it is:\n```json\n{line}\n```" if script.get("prompt") else line, flush=True)


main(json.loads(Path(sys.argv[1]).read_text()))
