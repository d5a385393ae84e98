"""Runs assize's stages over many transcripts on Spark, one shard to a task. See docs/fleet.md.

The driver and every executor must see the transcripts, the binaries and the output folder at the same paths.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pyspark import SparkConf, SparkContext

# Which stage takes each flag of `assize run`.
STAGE_FLAGS = {"ingest": ["repo", "pin", "protocol"], "segment": [], "detect": ["rules"], "judge": ["analyst"]}
PATH_FLAGS = {"repo", "protocol", "rules"}
MOST_MESSAGE_BYTES = 4000


@dataclass(frozen=True)
class Shard:
    index: int
    files: bytes
    """Paths, each ended by NUL."""


@dataclass(frozen=True)
class Job:
    name: str
    count: int
    folder: Path
    stages: list[list[str]]
    threads: str

    def output(self, index: int) -> Path:
        return self.folder / f"{index}.ndjson"

    def run(self, shard: Shard) -> None:
        """A shard's file is whole or absent, so a retry or a speculative twin can only replace it with its like."""
        ingest, *later = self.stages
        ingest = [*ingest, f"--as-shard={shard.index}/{self.count}", f"--job={self.name}", "--list=-"]
        partial = self.folder / f".{shard.index}.{uuid.uuid4().hex}"
        try:
            with partial.open("xb") as output:
                pipe([ingest, *later], shard.files, output, os.environ | {"RAYON_NUM_THREADS": self.threads})
                os.fsync(output.fileno())
            partial.replace(self.output(shard.index))
        finally:
            partial.unlink(missing_ok=True)


def pipe(commands: list[list[str]], given: bytes, output: IO[bytes], environment: dict[str, str]) -> None:
    """As a shell's pipeline under `pipefail`, with no shell. The error has the stages' own messages."""
    with ExitStack() as stack:
        messages = stack.enter_context(tempfile.TemporaryFile())
        source: IO[bytes] = stack.enter_context(tempfile.TemporaryFile())
        source.write(given)
        source.seek(0)
        processes = []
        for command in commands:
            sink = output if command is commands[-1] else subprocess.PIPE
            process = subprocess.Popen(command, stdin=source, stdout=sink, stderr=messages, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)
            # While we hold its input open, the stage before would not learn that this one has ended.
            source.close()
            source = process.stdout or source
        failures = [f"{own[0]} ended with {code}" for own, it in zip(commands, processes) if (code := it.wait())]
        if failures:
            messages.seek(0)
            raise RuntimeError("\n".join([*failures, messages.read(MOST_MESSAGE_BYTES).decode(errors="replace")]))


def split(ingest: str, arguments: argparse.Namespace) -> list[Shard]:
    """Only ingest knows which files belong together."""
    listed = [f"--list={arguments.list}"] if arguments.list else []
    command = [ingest, f"--split={arguments.shards}", *listed, "--", *arguments.paths]
    files: dict[int, list[bytes]] = {index: [] for index in range(1, arguments.shards + 1)}
    for record in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split(b"\0")[:-1]:
        number, path = record.split(b"\t", 1)
        files[int(number)].append(path + b"\0")
    return [Shard(index, b"".join(own)) for index, own in files.items()]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="transcript files or folders")
    parser.add_argument("--list", metavar="FILE", help="a file with more of them, one on each line")
    parser.add_argument("--shards", type=int, required=True, metavar="N")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="each job makes a folder in it")
    parser.add_argument("--home", metavar="DIR", help="take the shards into this home, on the driver")
    parser.add_argument("--bin", type=Path, metavar="DIR", help="where the binaries are, if not on the PATH")
    for flag in (flag for flags in STAGE_FLAGS.values() for flag in flags):
        kind = os.path.abspath if flag in PATH_FLAGS else str
        parser.add_argument(f"--{flag}", type=kind, action="append", default=[], help="as for `assize run`")
    arguments = parser.parse_args()
    if not arguments.paths and not arguments.list:
        parser.error("name paths, or give --list")
    return arguments


def main() -> None:
    arguments = parse_arguments()

    def program(stage: str) -> str:
        return str(arguments.bin.absolute() / f"assize-{stage}") if arguments.bin else f"assize-{stage}"

    stages = [
        [program(stage), *(f"--{flag}={value}" for flag in flags for value in getattr(arguments, flag))]
        for stage, flags in STAGE_FLAGS.items()
    ]
    shards = split(program("ingest"), arguments)
    name = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{uuid.uuid4().hex[:8]}"
    folder = arguments.out.absolute() / name
    folder.mkdir(parents=True)
    with SparkContext(conf=SparkConf().setAppName("assize")) as spark:
        job = Job(name, len(shards), folder, stages, spark.getConf().get("spark.task.cpus") or "1")
        spark.parallelize(shards, len(shards)).foreach(job.run)
    print(folder, flush=True)
    if arguments.home:
        files = [job.output(shard.index).name for shard in shards]
        audit = [program("audit"), f"--home={os.path.abspath(arguments.home)}", *files]
        subprocess.run(audit, cwd=folder, stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        # The program has said why.
        sys.exit(error.returncode)
    except OSError as error:
        sys.exit(f"{sys.argv[0]}: {error}")
