"""schemathesis, against a server of this test's own."""

import os
import subprocess
import sys
from pathlib import Path

from conftest import report, run

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance,ignored_auth"


def test_no_request_gives_a_server_error_or_an_answer_outside_the_document():
    report()
    command = ["assize", "serve", "--no-watch", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        command, env=os.environ | {"ASSIZE_TOKEN": "token"}, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            document = server.stdout.readline().strip() + "openapi.json"
            fuzz = [
                Path(sys.executable).with_name("schemathesis"),
                "run",
                document,
                "-H",
                "Authorization: Bearer token",
            ]
            fuzz += [
                "--checks",
                CHECKS,
                "--max-examples",
                os.environ.get("EXAMPLES", "5"),
                "--phases",
                os.environ.get("PHASES", "fuzzing"),
            ]
            # Once the brake is pulled, some routes answer nothing else, so that comes last.
            for chosen in ("--exclude-operation-id", "--include-operation-id"):
                ran = subprocess.run(
                    [*fuzz, "--seed", "1", chosen, "pull_brake"], capture_output=True, text=True, check=False
                )
                print(ran.stdout, ran.stderr)
                assert ran.returncode == 0
        finally:
            server.terminate()
    run("verify", "--home")
