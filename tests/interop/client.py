"""A holdfastd in a directory of its own, steered as a manager would."""
import hashlib
import socket
import subprocess
import time
from xml.etree import ElementTree
from xml.sax.saxutils import escape


class Trouble(Exception):
    pass


def until(condition, seconds, what, pause=0.1):
    """Gives the condition's first true value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > end:
            raise Trouble(f"waited {seconds:.0f} s for {what}")
        time.sleep(pause)
    return value


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


def number(element, path):
    return float(element.findtext(path) or 0)


class Client:
    def __init__(self, program, directory):
        self.program = program
        self.directory = directory
        self.log = directory / "holdfastd.log"
        self.process = None
        self.connection = None
        (directory / "cc_config.xml").write_text(
            "<cc_config><options><use_all_gpus>1</use_all_gpus><report_results_immediately>1"
            "</report_results_immediately><max_file_xfers>1</max_file_xfers>"
            "<no_priority_change>1</no_priority_change></options></cc_config>")
        self.limit_uploads(0)

    def limit_uploads(self, bytes_per_second):
        (self.directory / "global_prefs_override.xml").write_text(
            "<global_preferences><run_on_batteries>1</run_on_batteries><run_if_user_active>1</run_if_user_active>"
            "<run_gpu_if_user_active>1</run_gpu_if_user_active><suspend_cpu_usage>0</suspend_cpu_usage>"
            "<work_buf_min_days>0.01</work_buf_min_days><work_buf_additional_days>0</work_buf_additional_days>"
            f"<max_bytes_sec_up>{bytes_per_second}</max_bytes_sec_up></global_preferences>")

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self.program, "--dir", self.directory, "--gui_rpc_unix_domain", "--no_info_fetch"],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        until(self.connect, 60, "the client to answer")
        password = (self.directory / "gui_rpc_auth.cfg").read_text().strip()
        self.call("auth2", nonce_hash=md5(self.call("auth1").findtext("nonce") + password))

    def connect(self):
        if self.process.poll() is not None:
            raise Trouble(f"the client ended with status {self.process.returncode}")
        if self.connection:
            self.connection.close()
        self.connection = socket.socket(socket.AF_UNIX)
        return self.connection.connect_ex(str(self.directory / "boinc_socket")) == 0

    def stop(self, kill=False):
        if self.process:
            self.process.kill() if kill else self.process.terminate()
            self.process.wait()

    def call(self, operation, **fields):
        body = "".join(f"<{name}>{escape(value)}</{name}>\n" for name, value in fields.items())
        self.connection.sendall(
            f"<boinc_gui_rpc_request>\n<{operation}>\n{body}</{operation}>\n</boinc_gui_rpc_request>\n\3".encode())
        reply = b""
        while not reply.endswith(b"\3"):
            if not (more := self.connection.recv(65536)):
                raise Trouble("the client hung up")
            reply += more
        root = ElementTree.fromstring(reply[reply.index(b"<boinc_gui_rpc_reply>"):-1].decode(errors="replace"))
        if root.find("error") is not None:
            raise Trouble(f"{operation}: {root.findtext('error')}")
        return root

    def project(self):
        return self.call("get_project_status").find("projects/project")

    def command(self, operation, **fields):
        self.call(operation, project_url=self.project().findtext("master_url"), **fields)

    def tasks(self):
        return {each.findtext("name"): each for each in self.call("get_results").iter("result")}

    def reported(self):
        """The exit status of each task that the project has acknowledged since the client started."""
        return {each.findtext("result_name"): int(each.findtext("exit_status"))
                for each in self.call("get_old_results").iter("old_result")}

    def uploads(self):
        """The size of each waiting or running upload, and how far it has come."""
        return {each.findtext("name"): (number(each, "nbytes"), number(each, "file_xfer/bytes_xferred"))
                for each in self.call("get_file_transfers").iter("file_transfer")
                if each.findtext("persistent_file_xfer/is_upload") == "1"}
