#!/usr/bin/env python3
"""holdfast-validate FILE...: for script_validator. Checks the files of one task, or compares those of two."""
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from holdfast_jobs import Job, Refusal, Unit, unit_of_output

VALID, INVALID, TRY_LATER = 0, 1, 3  # as script_validator reads them


def link_files(folder: Path, files: dict[str, Path]) -> Path:
    folder.mkdir()
    for name, file in files.items():
        (folder / name).symlink_to(file.absolute())
    return folder


def agree(job: Job, unit: Unit, one: list[Path], other: list[Path]) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        inputs = link_files(Path(scratch, "inputs"), {name: job.folder / file for name, file in unit.inputs.items()})
        results = [link_files(Path(scratch, name), dict(zip(unit.outputs, files)))
                   for name, files in (("one", one), ("other", other))]
        command = [str(job.program), *shlex.split(unit.command_line), "--compare", *map(str, results)]
        status = subprocess.run(command, cwd=inputs, stdin=subprocess.DEVNULL, check=False).returncode
    if status not in (VALID, INVALID):
        raise Refusal(f"{job.program} ended with status {status}")
    return status


def validate(files: list[Path]) -> int:
    if not files:
        raise Refusal("its arguments are the output files of one or two tasks")
    job, unit = unit_of_output(files[0])
    count = len(unit.outputs)
    if len(files) not in (count, 2 * count):
        raise Refusal(f"a task of {job.workunit(unit)} has {count} files, and {len(files)} were named")
    for file in unit.inputs.values():
        if not (job.folder / file).exists():
            raise Refusal(f"the input {job.folder / file} is gone")
    return agree(job, unit, files[:count], files[-count:])


if __name__ == "__main__":
    try:
        sys.exit(validate([Path(word) for word in sys.argv[1:]]))
    except Exception as error:  # Python's own status would be 1, and trouble on the server must not cost a volunteer
        print(f"holdfast-validate: {error}", file=sys.stderr)
        sys.exit(TRY_LATER)
