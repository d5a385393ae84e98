"""The Spark job on real Spark in local mode. `make test-spark` runs this, with the binaries on the PATH."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).absolute().parents[2]
SUBMIT = [
    "spark-submit",
    "--master=local[2,2]",  # Two threads, and two tries for each task.
    "--conf=spark.ui.enabled=false",
    "--conf=spark.driver.bindAddress=127.0.0.1",
    "--conf=spark.driver.host=127.0.0.1",
    str(ROOT / "scripts/spark/assize_job.py"),
]


class JobTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "examples/transcripts", self.scratch / "in put")
        for fixture in ["claude-code", "codex", "gemini-cli", "openhands", "aider"]:
            shutil.copytree(ROOT / "tests/fixtures" / fixture, self.scratch / "in put" / fixture)
        (self.scratch / "bin").mkdir()
        for stage in ["ingest", "segment", "detect", "judge", "audit"]:
            self.wrap(stage, "")

    def wrap(self, stage: str, before: str) -> None:
        """`before` is shell code that runs in the scratch folder, with the real program in $real."""
        program = self.scratch / "bin" / f"assize-{stage}"
        script = f'real="{shutil.which(program.name)}"\n(cd "{self.scratch}"; {before or ":"}) || exit\n'
        program.write_text(f'#!/bin/sh\n{script}exec "$real" "$@"\n')
        program.chmod(0o755)

    def execute(self, *command: str) -> subprocess.CompletedProcess[str]:
        own = {"HOME": str(self.scratch), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        return subprocess.run(
            command, cwd=self.scratch, env=os.environ | own, capture_output=True, text=True, check=False
        )

    def outcome(self, home: str) -> tuple[object, object, dict[str, str]]:
        report = json.loads(self.execute("assize", "report", "--format=json", f"--home={home}").stdout)
        audits = {file.name: file.read_text() for file in (self.scratch / home / "audits").iterdir()}
        self.assertTrue(report["findings"] and audits)
        return report["findings"], report["sessions"], audits

    def test_a_task_that_fails_once_is_retried_and_the_result_is_that_of_one_run(self) -> None:
        self.wrap("judge", 'echo >> tries; if mkdir failed 2>/dev/null; then "$real" | head -c 2000; exit 9; fi')
        (self.scratch / "list").write_text("".join(f"{path}\n" for path in sorted((self.scratch / "in put").iterdir())))
        rules = f"--rules={ROOT / 'examples/rules.toml'}"
        job = self.execute(*SUBMIT, "--list=list", "--shards=3", "--out=out", "--home=fleet", "--bin=bin", rules)
        self.assertEqual(job.returncode, 0, job.stdout + job.stderr)
        self.assertEqual((self.scratch / "tries").read_text(), "\n" * 4)
        written = sorted(file.name for file in (self.scratch / "out").glob("*/*"))
        self.assertEqual(written, ["1.ndjson", "2.ndjson", "3.ndjson"])
        self.execute("assize", "run", "--home=single", "in put", rules).check_returncode()
        self.assertEqual(self.outcome("fleet"), self.outcome("single"))

    def test_a_stage_that_always_fails_fails_the_job_and_leaves_nothing(self) -> None:
        # Its output is whole, so only its exit code tells.
        self.wrap("segment", '"$real"; echo "out of order" >&2; exit 9')
        job = self.execute(*SUBMIT, "in put", "--shards=1", "--out=out", "--home=fleet", "--bin=bin")
        self.assertNotEqual(job.returncode, 0)
        self.assertIn("assize-segment ended with 9", job.stdout + job.stderr)
        self.assertIn("out of order", job.stdout + job.stderr)
        self.assertEqual(list((self.scratch / "out").glob("*/*")), [])
        self.assertFalse((self.scratch / "fleet").exists())


if __name__ == "__main__":
    unittest.main()
