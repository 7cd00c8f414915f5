#!/usr/bin/env python3
"""holdfast-assimilate ID FILE... or --error MASK WORKUNIT ...: for script_assimilator. Records how a unit ended."""
import os
import shutil
import sys
from pathlib import Path

from holdfast_jobs import Refusal, find_unit, unit_of_output

CAUSES = {1: "no host could take it", 2: "too many tasks failed", 4: "too many results disagreed",
          8: "it needed too many tasks", 16: "it was cancelled", 32: "it has no agreed result"}


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def keep_results(files: list[str]) -> None:
    job, unit = unit_of_output(Path(files[0]))
    if len(files) != len(unit.outputs):
        raise Refusal(f"{job.workunit(unit)} has {len(unit.outputs)} files, and {len(files)} were named")
    results = job.results(unit)
    if results.exists():  # the assimilator was stopped before it recorded this
        return
    aside = results.with_suffix(".new")
    aside.mkdir(parents=True, exist_ok=True)
    # The server deletes its copies once this returns.
    for name, file in zip(unit.outputs, files):
        flush(shutil.copyfile(file, aside / name))
    flush(aside)
    aside.rename(results)
    flush(results.parent)


def keep_failure(workunit: str, mask: int) -> None:
    job, unit = find_unit(workunit)
    job.failure(unit).parent.mkdir(exist_ok=True)
    job.failure(unit).write_text(", and ".join(text for bit, text in CAUSES.items() if mask & bit) or f"error {mask}")


def assimilate(words: list[str]) -> None:
    if len(words) >= 3 and words[0] == "--error":
        keep_failure(words[2], int(words[1]))
    elif len(words) >= 2:
        keep_results(words[1:])
    else:
        raise Refusal("its arguments are a work unit's number and its output files")


if __name__ == "__main__":
    try:
        assimilate(sys.argv[1:])
    except (Refusal, OSError) as error:
        sys.exit(f"holdfast-assimilate: {error}")
