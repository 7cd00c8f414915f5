#!/usr/bin/env python3
"""holdfast/install: puts the unpacked bundle to work on the BOINC project around it. It is safe to run again."""
import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import built_in_classes

BUNDLE = Path(__file__).resolve().parent
PROJECT = BUNDLE.parent
OURS = "holdfast_"  # how the names of our plan classes begin


class Refusal(Exception):
    """Its text is for the person who runs the project."""


# The files are edited as text, so that comments and layout stay, and because the server matches tags by their bytes.
def read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def uncommented(text: str) -> str:
    """Of the same length, so that a place in it is the same place in the text."""
    return re.sub(r"(?s)<!--.*?-->", lambda comment: " " * len(comment[0]), text)


def elements(text: str, tag: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"(?s)[ \t]*<{tag}>(.*?)</{tag}>[ \t]*\r?\n?", uncommented(text)))


def value(text: str, tag: str) -> str:
    return next((found[1].strip() for found in elements(text, tag)), "")


def without(text: str, unwanted: list[re.Match[str]]) -> str:
    for found in reversed(unwanted):
        text = text[:found.start()] + text[found.end():]
    return text


def appended(text: str, parent: str, lines: str) -> str:
    end = re.search(rf"[ \t]*</{parent}>", uncommented(text))
    if not end:
        raise Refusal(f"one of the project's files lacks </{parent}>")
    return text[:end.start()] + lines + text[end.start():]


def with_missing(text: str, parent: str, tag: str, key: str, ours: str) -> str:
    there = {value(found[0], key) for found in elements(text, tag)}
    return appended(text, parent, "".join(each[0] for each in elements(ours, tag) if value(each[0], key) not in there))


def new_config(text: str) -> str:
    """Without that setting one host may return both results of a unit, and agree with itself."""
    setting = "one_result_per_user_per_wu"
    if value(text, setting) != "1":
        text = appended(without(text, elements(text, setting)), "config", f"        <{setting}>1</{setting}>\n")
    return with_missing(text, "daemons", "daemon", "lock_file", read(BUNDLE / "daemons.xml"))


def built_in_entries() -> str:
    used = {folder.name.partition("__")[2] for folder in PROJECT.glob("apps/*/*/*__*")}
    entries = ""
    for name in dict.fromkeys([*built_in_classes.USUAL_NAMES, *sorted(used)]):
        rules = built_in_classes.rules_of(name)
        if rules is not None:
            entries += built_in_classes.entry(name, rules)
        elif not name.startswith(OURS):
            raise Refusal(f"an application in apps/ has the plan class {name}, which the scheduler would forget. "
                          "Define your classes in plan_class_spec.xml, and run this again")
    return entries


def new_plan_classes(text: str) -> str:
    classes = elements(text, "plan_class")
    former = [found for found in classes if value(found[0], "name").startswith(OURS)]
    ours = "".join(found[0] for found in elements(read(BUNDLE / "plan_class_spec.xml"), "plan_class"))
    return appended(without(text, former), "plan_classes", ours if classes != former else built_in_entries() + ours)


def check_signatures(config: str) -> None:
    if (PROJECT / value(config, "key_dir") / "code_sign_private").exists():
        return
    for version in PROJECT.glob(f"apps/*/*/*__{OURS}*/version.xml"):
        for name in elements(read(version), "physical_name"):
            if not (version.parent / f"{name[1]}.sig").exists():
                raise Refusal(f"the project has no code_sign_private, so {version.parent / name[1]} needs a .sig")


def replace(path: Path, text: str) -> None:
    fresh = path.with_name(f"{path.name}.new")
    if path.exists():
        if read(path) == text:
            return
        shutil.copy2(path, f"{path}.before-holdfast")
        shutil.copy2(path, fresh)  # for its mode
        shutil.chown(fresh, group=path.stat().st_gid)  # the web server reads it through its group
    fresh.write_bytes(text.encode(errors="surrogateescape"))
    fresh.replace(path)
    print(f"Wrote {path.name}.", flush=True)


def run_tool(name: str, *words: str) -> None:
    if subprocess.run([PROJECT / "bin" / name, *words], cwd=PROJECT, stdin=subprocess.DEVNULL, check=False).returncode:
        raise Refusal(f"bin/{name} failed; mend that, and run this again")


def install() -> None:
    config, project, classes = (PROJECT / name for name in ("config.xml", "project.xml", "plan_class_spec.xml"))
    if not config.exists():
        raise Refusal(f"{PROJECT} has no config.xml; unpack the bundle in a BOINC project's directory")
    check_signatures(read(config))
    texts = {config: new_config(read(config)),
             project: with_missing(read(project), "boinc", "app", "name", read(BUNDLE / "apps.xml")),
             classes: new_plan_classes(read(classes) if classes.exists() else "<plan_classes>\n</plan_classes>\n")}
    for path, text in texts.items():
        replace(path, text)
    run_tool("xadd")
    run_tool("update_versions", "--noconfirm")
    run_tool("stop")
    run_tool("start")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        install()
    except (Refusal, OSError) as failure:
        sys.exit(f"holdfast/install: {failure}")
