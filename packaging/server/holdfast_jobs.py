"""Jobs as a BOINC project keeps them: one folder each under holdfast/jobs, holding what the application split."""
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

PROJECT = Path(__file__).resolve().parent.parent
JOBS = PROJECT / "holdfast/jobs"
PROGRAMS = PROJECT / "holdfast/programs"


class Refusal(Exception):
    """Its text is for the person who runs the project."""


@dataclass
class Unit:
    """One <unit> of plan.xml; api/channel/job_plan.h defines it."""
    name: str
    command_line: str
    fpops: float
    memory_bytes: float
    disk_bytes: float
    inputs: dict[str, str]  # from open name to file
    outputs: dict[str, float]  # from open name to the most bytes


def read_unit(element: ElementTree.Element) -> Unit:
    def text(parent: ElementTree.Element, name: str) -> str:
        return parent.findtext(name, "").strip()

    return Unit(text(element, "name"), text(element, "command_line"), float(text(element, "fpops_estimate")),
                float(text(element, "memory_bytes")), float(text(element, "disk_bytes")),
                {text(each, "open_name"): text(each, "file") for each in element.findall("input")},
                {text(each, "open_name"): float(text(each, "max_bytes")) for each in element.findall("output")})


def program_of(application: str) -> Path:
    known = sorted(path.name.removeprefix("holdfast-") for path in PROGRAMS.glob("holdfast-*"))
    if application not in known:
        raise Refusal(f"there is no application called {application!r}; {PROGRAMS} has {', '.join(known) or 'none'}")
    return PROGRAMS / f"holdfast-{application}"


class Job:
    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = JOBS / name
        if not re.fullmatch(r"[a-z0-9]+-[0-9]+", name) or not (self.folder / "job.json").exists():
            raise Refusal(f"there is no job called {name!r} in {JOBS}")
        record = json.loads((self.folder / "job.json").read_text())
        self.program = program_of(name.partition("-")[0])
        self.arguments: list[str] = record["arguments"]
        self.directory = Path(record["directory"])  # the submitter's

    @cached_property
    def units(self) -> list[Unit]:
        return [read_unit(each) for each in ElementTree.parse(self.folder / "plan.xml").findall("unit")]

    def workunit(self, unit: Unit) -> str:
        return f"{self.name}-{unit.name}"

    def results(self, unit: Unit) -> Path:
        """A folder that appears, complete, once the unit is validated."""
        return self.folder / "results" / unit.name

    def failure(self, unit: Unit) -> Path:
        """A file that says why the server gave the unit up."""
        return self.folder / "results" / f"{unit.name}.failed"


def find_unit(workunit: str) -> tuple[Job, Unit]:
    name, _, unit_name = workunit.rpartition("-")
    job = Job(name)
    for unit in job.units:
        if unit.name == unit_name:
            return job, unit
    raise Refusal(f"job {name} has no unit called {unit_name!r}")


def unit_of_output(file: Path) -> tuple[Job, Unit]:
    """The server names an output WORKUNIT_TASK_rRANDOM_NUMBER."""
    named = re.fullmatch(r"(.+)_\d+_r\d+_\d+", file.name)
    if not named:
        raise Refusal(f"{file} is not named as a task's output is")
    return find_unit(named[1])
