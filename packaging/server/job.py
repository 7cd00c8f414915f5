#!/usr/bin/env python3
"""Hands a job to a BOINC project's volunteers, and joins what they return."""
import argparse
import itertools
import json
import math
import re
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template
from xml.etree import ElementTree

from holdfast_jobs import JOBS, PROJECT, Job, Refusal, Unit, program_of

LONGEST_COMMAND = 4095  # script_validator and script_assimilator cut theirs off there
# Clients abort a task that passes its bound, and take a card's peak speed for an application's at first.
BOUND_PER_ESTIMATE = 10_000
LEAST_BOUND = 1e17


def run_tool(name: str, *words: str) -> str:
    ended = subprocess.run([PROJECT / "bin" / name, *words], cwd=PROJECT, stdin=subprocess.DEVNULL, check=False,
                           capture_output=True, text=True, errors="replace")
    if ended.returncode != 0:
        raise Refusal(f"bin/{name} failed: {(ended.stdout + ended.stderr).strip()}")
    return ended.stdout


def fill_template(name: str, files: list[dict[str, object]]) -> str:
    """Repeats each <file_info> and <file_ref> for every file. As text, since the server matches tags by their bytes."""
    def repeat(block: re.Match[str]) -> str:
        return "".join(Template(block[0]).substitute(file, number=number) for number, file in enumerate(files))

    return re.sub(r"(?s)<(file_info|file_ref)>.*?</\1>\n", repeat, (PROJECT / "templates" / name).read_text())


def check_unit(job: Job, unit: Unit, upload_directory: str) -> None:
    # The server puts these into XML and shell commands as they are.
    for name in [unit.name, *unit.inputs, *unit.inputs.values(), *unit.outputs]:
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise Refusal(f"the name {name!r} has characters that a server cannot pass on")
    if re.search(r"[<>&]", unit.command_line):
        raise Refusal(f"the command line {unit.command_line!r} has characters that a server cannot pass on")
    path = f" {upload_directory}/3ff/{job.workunit(unit)}_10_r2147483647_10"
    most = (LONGEST_COMMAND - len("../bin/holdfast-validate")) // (2 * len(path))
    if len(unit.outputs) > most:
        raise Refusal(f"{unit.name} has {len(unit.outputs)} results, and the validator takes {most}; raise --parts")


def create_work(job: Job, unit: Unit, options: argparse.Namespace) -> None:
    inputs = [f"{job.name}-{file}" for file in unit.inputs.values()]
    for name, file in zip(inputs, unit.inputs.values()):
        staged = PROJECT / run_tool("dir_hier_path", name).strip()
        if not staged.exists():  # units may share an input
            shutil.copyfile(job.folder / file, staged)
    # The server reads the second one each time that it makes a task.
    templates = [(job.folder / f"{unit.name}.{kind}").relative_to(PROJECT) for kind in ("in", "out")]
    (PROJECT / templates[0]).write_text(fill_template("holdfast_in", [{"open_name": name} for name in unit.inputs]))
    (PROJECT / templates[1]).write_text(fill_template(
        "holdfast_out", [{"open_name": name, "max_bytes": math.ceil(size)} for name, size in unit.outputs.items()]))
    settings = {"appname": options.application, "wu_name": job.workunit(unit), "command_line": unit.command_line,
                "wu_template": templates[0], "result_template": templates[1], "rsc_fpops_est": unit.fpops,
                "rsc_fpops_bound": max(unit.fpops * BOUND_PER_ESTIMATE, LEAST_BOUND),
                "rsc_memory_bound": unit.memory_bytes, "rsc_disk_bound": unit.disk_bytes,
                "min_quorum": options.quorum, "target_nresults": options.quorum, "delay_bound": options.days * 86400}
    run_tool("create_work", *[word for name, value in settings.items() for word in (f"--{name}", str(value))], *inputs)


def new_folder(application: str) -> Path:
    """Names are never used again, as the server remembers work units and files after their job's folder has gone."""
    names = JOBS / ".names"
    names.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(len(list(names.iterdir())) + 1):
        try:
            (names / str(number)).touch(exist_ok=False)
            break
        except FileExistsError:
            continue
    folder = JOBS / f"{application}-{number}"
    folder.mkdir()
    return folder


def submit(options: argparse.Namespace) -> None:
    program = program_of(options.application)
    if not (PROJECT / "config.xml").exists():
        raise Refusal(f"{PROJECT} has no config.xml; unpack the bundle in a BOINC project's directory")
    upload_directory = ElementTree.parse(PROJECT / "config.xml").findtext("config/upload_dir", "").strip()
    folder = new_folder(options.application)
    try:
        split = [str(program), *options.arguments, "--split", str(folder), "--parts", str(options.parts)]
        if subprocess.run(split, check=False).returncode != 0 or not (folder / "plan.xml").exists():
            raise Refusal("nothing was submitted")
        (folder / "job.json").write_text(json.dumps({"arguments": options.arguments, "directory": str(Path.cwd())}))
        job = Job(folder.name)
        for unit in job.units:
            check_unit(job, unit, upload_directory)
    except BaseException:
        shutil.rmtree(folder)
        raise
    for made, unit in enumerate(job.units):
        try:
            create_work(job, unit, options)
        except (Refusal, OSError) as error:
            for lost in job.units[made:]:
                job.failure(lost).parent.mkdir(exist_ok=True)
                job.failure(lost).write_text("it was never submitted")
            raise Refusal(f"{error}\n{made} units were submitted; `abort {job.name}` withdraws them") from error
    print(job.name)


def describe(job: Job) -> str:
    done = sum(job.results(unit).exists() for unit in job.units)
    failed = [unit for unit in job.units if job.failure(unit).exists()]
    trouble = f"; {len(failed)} failed, {failed[0].name} because {job.failure(failed[0]).read_text()}" if failed else ""
    return f"{job.name}: {done} of {len(job.units)} units are done{trouble}"


def status(options: argparse.Namespace) -> None:
    for name in options.job or sorted(path.parent.name for path in JOBS.glob("*/job.json")):
        print(describe(Job(name)))


def join(options: argparse.Namespace) -> None:
    job = Job(options.job)
    if not all(job.results(unit).exists() for unit in job.units):
        raise Refusal(describe(job))
    command = [str(job.program), *job.arguments, "--join", str(job.folder)]
    if subprocess.run(command, cwd=job.directory, check=False).returncode != 0:
        raise Refusal("the output was not made; the results are kept")


def abort(options: argparse.Namespace) -> None:
    job = Job(options.job)
    for unit in job.units:
        if not job.results(unit).exists() and not job.failure(unit).exists():
            run_tool("cancel_jobs", "--name", job.workunit(unit))


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("submit", help="split a job into work units, and print its name")
    command.add_argument("--parts", type=count, default=100, help="how many units to ask for (100)")
    command.add_argument("--quorum", type=count, default=2, help="how many results of a unit must agree (2)")
    command.add_argument("--days", type=count, default=7, help="until a task's deadline (7)")
    command.add_argument("application")
    command.add_argument("arguments", nargs=argparse.REMAINDER, help="as for `holdfast submit`")
    commands.add_parser("status", help="say how far jobs have come").add_argument("job", nargs="*")
    commands.add_parser("join", help="write a finished job's output").add_argument("job")
    commands.add_parser("abort", help="cancel a job's unfinished units").add_argument("job")
    return parser.parse_args()


if __name__ == "__main__":
    given = parse_arguments()
    try:
        {"submit": submit, "status": status, "join": join, "abort": abort}[given.command](given)
    except (Refusal, OSError) as failure:
        sys.exit(f"holdfast-job: {failure}")
