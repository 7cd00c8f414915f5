"""The tarball, unpacked where nothing expects it."""
import json
import re
import unittest
from pathlib import Path

from workplace import Workplace

HOSTS_OWN = r"ld-linux|lib(c|m|z|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.|libnss_"


class Tarball(Workplace):
    def libraries_of(self, pid):
        return set(re.findall(r"/.*\.so[.\d]*$", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE))

    def test_the_client_and_its_tasks_run_on_the_libraries_that_it_carries(self):
        top, = self.unpack("tarball", "some place").iterdir()
        holdfast = top / "bin/holdfast"
        self.quit_at_the_end(holdfast)
        self.assertIn("M9689 is prime", self.call(holdfast, "submit", "--wait", "lucas", "9689"))

        def computing():
            tasks = json.loads(self.call(holdfast, "tasks", "--json"))["tasks"]
            return [task["pid"] for task in tasks if "3000017" in task["name"] and task["pid"]
                    and any("libgmp" in library for library in self.libraries_of(task["pid"]))]
        self.call(holdfast, "submit", "lucas", "3000017", "--backend", "cpu")
        task, = self.eventually(computing)
        client = json.loads(self.call(holdfast, "status", "--json"))["status"]["pid"]
        for pid in task, client:
            foreign = {Path(each).name for each in self.libraries_of(pid) if not each.startswith(str(top))}
            self.assertEqual({name for name in foreign if not re.match(HOSTS_OWN, name)}, set())
        self.assertIn("LGPL", (top / "share/doc/holdfast/licences/libboinc7").read_text())

    def test_an_application_finds_a_driver_that_only_ocl_icd_filenames_names(self):
        top, = self.unpack("tarball", "here").iterdir()
        self.environment["OCL_ICD_VENDORS"] = str(self.write("vendors/none", "").parent)
        command = top / "bin/holdfast-lucas", "--backend", "opencl", "521"
        self.assertNotEqual(self.start(*command).wait(), 0)
        self.environment["OCL_ICD_FILENAMES"] = Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip()
        self.assertIn("M521 is prime", self.call(*command))


if __name__ == "__main__":
    unittest.main()
