"""Runs a fresh client against a BOINC project, and says what held. It does real work for the account.
It asks for the account key or, with --email, the password, or reads it from standard input."""
import argparse
import getpass
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from client import Client, Trouble, md5, number, until

ABORTED_BY_PROJECT = 202
IN_PROGRESS = -204
# A server writes an upload in blocks of 256 KiB, so it is cut once two of them have gone.
CUT_AT_BYTES = 600_000
UPLOAD_BYTES_PER_SECOND = 100_000
LEAST_PAUSE_SECONDS = 10


class NotTried(Exception):
    pass


class Checks:
    def __init__(self, client, options):
        self.client = client
        self.options = options
        self.kinds = {}  # for each task seen: CPU or GPU, and its plan class
        self.statuses = {}  # of the tasks that the project has acknowledged
        self.aborted = set()
        self.asked_at = time.monotonic()

    def wait(self, condition, what):
        def look():
            self.statuses.update(self.client.reported())
            for name, task in self.client.tasks().items():
                on_card = "GPU" in task.findtext("resources", "")
                self.kinds[name] = ("GPU" if on_card else "CPU", task.findtext("plan_class") or "no plan class")
            return condition()
        return until(look, self.options.minutes * 60, what)

    def ask_when_allowed(self):
        project = self.client.project()
        if time.monotonic() > self.asked_at + LEAST_PAUSE_SECONDS and time.time() > number(project, "min_rpc_time"):
            self.client.command("project_update")
            self.asked_at = time.monotonic()

    def look_up_key(self):
        email = self.options.email.lower()
        self.client.call("lookup_account", url=self.options.url, email_addr=email,
                         passwd_hash=md5(self.options.key + email))

        def answer():
            reply = self.client.call("lookup_account_poll")
            return None if reply.findtext(".//error_num") == str(IN_PROGRESS) else [reply]
        reply, = until(answer, 120, "the account")
        if not reply.findtext(".//authenticator"):
            raise Trouble(f"error {reply.findtext('.//error_num')}: {reply.findtext('.//error_msg')}")
        return reply.findtext(".//authenticator")

    def attach(self):
        key = self.look_up_key() if self.options.email else self.options.key
        self.client.call("project_attach", project_url=self.options.url, authenticator=key, project_name="")
        until(lambda: number(self.client.project(), "hostid"), 120, "the scheduler to accept the key")
        project = self.client.project()
        return (f"by {'e-mail and password' if self.options.email else 'account key'}, as host "
                f"{project.findtext('hostid')} of {project.findtext('project_name')!r}")

    def abort(self):
        if not self.options.abort_with:
            raise NotTried("it needs --abort-with")
        tasks = self.wait(self.client.tasks, "a task")
        name = max(tasks, key=lambda each: number(tasks[each], "estimated_cpu_time_remaining"))
        others = set(tasks) - {name}
        self.aborted.add(name)
        for other in others:
            self.client.command("suspend_result", name=other)
        try:
            self.wait(lambda: name not in (now := self.client.tasks()) or number(now[name], "active_task/pid"),
                      f"{name} to start")
            subprocess.run([*shlex.split(self.options.abort_with), tasks[name].findtext("wu_name")], check=True)
            self.wait(lambda: name in self.statuses or self.ask_when_allowed(), f"{name} to be reported")
        finally:
            for other in others & set(self.client.tasks()):
                self.client.command("resume_result", name=other)
        if self.statuses[name] != ABORTED_BY_PROJECT:
            raise Trouble(f"{name} was reported with status {self.statuses[name]}")
        return f"{name} was running, and was reported with status {ABORTED_BY_PROJECT}"

    def upload(self):
        def large():
            return [name for name, (size, _) in self.client.uploads().items() if size > 1.5 * CUT_AT_BYTES]
        try:
            name, *_ = self.wait(lambda: large() or (len(self.statuses) > 10 and [None]), "an upload")
            if not name:
                raise NotTried(f"none of ten tasks had an output above {1.5 * CUT_AT_BYTES:.0f} bytes")
            self.wait(lambda: self.client.uploads().get(name, (0, 0))[1] > CUT_AT_BYTES, "the upload to get far enough")
            size, cut = self.client.uploads()[name]
            self.client.stop(kill=True)
            self.client.start()
            resumed = until(lambda: self.client.uploads().get(name, (0, 0))[1], 600, "the upload to go on", pause=0.01)
        finally:
            self.client.limit_uploads(0)
        if resumed < CUT_AT_BYTES / 2:
            raise Trouble(f"{name} was cut at {cut:.0f} bytes, and began again at {resumed:.0f}")
        self.wait(lambda: name not in self.client.uploads(), "the upload to end")
        return f"the client was killed at byte {cut:.0f} of {size:.0f}, and was next seen at {resumed:.0f}"

    def work(self, kind):
        def ended():
            return {name: status for name, status in self.statuses.items()
                    if name not in self.aborted and self.kinds.get(name, [None])[0] == kind}
        if kind == "GPU" and self.client.call("get_host_info").find("host_info/coprocs/*") is None:
            raise NotTried("this computer has no card")
        self.wait(ended, f"a {kind} task to be reported")
        if failed := {name: status for name, status in ended().items() if status != 0}:
            raise Trouble(f"tasks failed: {failed}")
        classes = sorted({self.kinds[name][1] for name in ended()})
        return f"{len(ended())} finished and acknowledged, in {', '.join(classes)}"

    def credit(self):
        def earned():
            return number(self.client.project(), "host_total_credit") or self.ask_when_allowed()
        return f"the host has {self.wait(earned, 'credit, which may need results from other hosts'):.2f}"

    def leave(self):
        """Gives back what is left, so that the project need not wait for its deadline."""
        self.client.command("project_nomorework")
        if self.options.finish:
            self.wait(lambda: not self.client.tasks(), "the remaining tasks")
        unfinished = [name for name, task in self.client.tasks().items() if number(task, "state") <= 2]
        for name in unfinished:
            self.client.command("abort_result", name=name)
        self.wait(lambda: not self.client.tasks() or self.ask_when_allowed(), "the last reports")
        if failed := {name: status for name, status in self.statuses.items()
                      if status != 0 and name not in self.aborted and name not in unfinished}:
            raise Trouble(f"tasks failed: {failed}")
        return f"every task is acknowledged; {len(unfinished)} were given back"


def report(name, check):
    try:
        verdict, text = "holds", check()
    except NotTried as reason:
        verdict, text = "not tried", reason
    except (Trouble, OSError, subprocess.CalledProcessError) as trouble:
        verdict, text = "FAILS", trouble
    print(f"{name:<20}{verdict:<11}{text}", flush=True)
    return verdict != "FAILS"


def main():
    parser = argparse.ArgumentParser(prog="./dev interop", description=__doc__)
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--email", help="look the account up by this address")
    parser.add_argument("--abort-with", metavar="COMMAND", help="cancels on the server the work unit named after it")
    parser.add_argument("--minutes", type=float, default=30, help="the longest wait for any one thing (30)")
    parser.add_argument("--finish", action="store_true", help="compute the remaining tasks instead of giving them back")
    parser.add_argument("--keep", action="store_true", help="keep the data directory even if all holds")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of holdfastd (build/bin)")
    options = parser.parse_args()
    prompt = "Password: " if options.email else "Account key: "
    options.key = getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")

    client = Client(options.bin.resolve() / "holdfastd", Path(tempfile.mkdtemp(prefix="holdfast-interop-")))
    checks = Checks(client, options)
    client.limit_uploads(UPLOAD_BYTES_PER_SECOND)
    try:
        client.start()
        held = report("attach", checks.attach)
        if held:
            held = all([report(name, check) for name, check in (
                ("server-side abort", checks.abort), ("interrupted upload", checks.upload),
                ("CPU tasks", lambda: checks.work("CPU")), ("GPU tasks", lambda: checks.work("GPU")),
                ("credit", checks.credit), ("leaving", checks.leave))])
    finally:
        client.stop()
    if held and not options.keep:
        shutil.rmtree(client.directory)
    else:
        print(f"The client's log is {client.log}")
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
