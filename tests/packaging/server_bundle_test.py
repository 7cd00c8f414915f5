"""The server bundle's own tools and programs. Small scripts stand in for the project's."""
import json
import re
import shlex
import shutil
import struct
import unittest
import zlib
from xml.etree import ElementTree

from workplace import Workplace, noisy_png, npy_file, png_file, points

DIR_HIER_PATH = '#!/bin/sh\nmkdir -p download && echo "$PWD/download/$1"\n'
CREATE_WORK = "#!/usr/bin/env python3\nimport json, sys\nprint(json.dumps(sys.argv[1:]), file=open('work', 'a'))\n"
CONFIG = """<boinc><config><upload_dir>{}/upload</upload_dir><key_dir>keys</key_dir>
<!-- <one_result_per_user_per_wu>1</one_result_per_user_per_wu></config> -->
<one_result_per_user_per_wu>0</one_result_per_user_per_wu></config><daemons></daemons></boinc>"""


def with_last_sum_changed(share, change):
    """A pair sum's result with a sound checksum."""
    body = share[:-8] + struct.pack("<f", change(struct.unpack("<f", share[-8:-4])[0]))
    return body + struct.pack("<I", zlib.crc32(body))


class Bundle(Workplace):
    def submit(self, *words, status=0):
        return self.call(self.project / "bin/holdfast-job", "submit", *words, status=status).strip()

    def last_workunit(self):
        words = json.loads((self.project / "work").read_text().splitlines()[-1])
        flags = {word[2:]: words[i + 1] for i, word in enumerate(words) if word.startswith("--")}
        return {**flags, "inputs": words[2 * len(flags):]}

    def compute(self, backend):
        """Runs the last work unit as a client would, from the files of an application version. Gives its one output."""
        unit = self.last_workunit()
        version = next((self.project / "apps" / unit["appname"]).glob("*/*"))
        slot = self.here / f"{unit['wu_name']}-{backend}"
        slot.mkdir()
        for file in ElementTree.parse(version / "version.xml").iter("file"):
            shutil.copy(version / file.findtext("physical_name"), slot / file.findtext("logical_name", "main"))
        inputs, outputs = [re.findall("<open_name>(.*)<", (self.project / unit[kind]).read_text())
                           for kind in ("wu_template", "result_template")]
        for name, file in zip(inputs, unit["inputs"], strict=True):
            shutil.copy(self.project / "download" / file, slot / name)
        self.assertIn("./libboinc_api", self.call("env", "LD_LIBRARY_PATH=.", "ldd", "./main", cwd=slot))
        self.call("env", "LD_LIBRARY_PATH=.", "./main", *shlex.split(unit["command_line"]), "--backend", backend,
                  cwd=slot)
        output, = outputs
        return (slot / output).read_bytes()

    def upload(self, *results):
        name = self.last_workunit()["wu_name"]
        return [self.write(f"upload/{name}_{i}_r77_0", each) for i, each in enumerate(results)]

    def validate(self, *results, status=0):
        return self.call(self.project / "bin/holdfast-validate", *self.upload(*results), status=status)

    def finish(self, job, result):
        self.assertIn("0 of 1 units are done", self.call(self.project / "bin/holdfast-job", "join", job, status=1))
        for _ in range(2):
            self.call(self.project / "bin/holdfast-assimilate", 1, *self.upload(result))
        return self.call(self.project / "bin/holdfast-job", "join", job, cwd="home")

    def check_versions(self):
        classes = {each.text for each in ElementTree.parse(self.project / "holdfast/plan_class_spec.xml").iter("name")}
        used = {folder.name.partition("__")[2] for folder in self.project.glob("apps/*/*/*")}
        self.assertEqual(used | {"holdfast_cuda"}, classes)

    def classes_in_force(self):
        return [each.text for each in ElementTree.parse(self.project / "plan_class_spec.xml").iter("name")]

    def check_install(self):
        install = self.project / "holdfast/install"
        files = [self.project / name for name in ("config.xml", "project.xml", "plan_class_spec.xml")]
        self.assertIn("needs a .sig", self.call(install, status=1))
        self.write("project/keys/code_sign_private", "")
        self.write("project/apps/theirs/1.0/linux__opencl_nvidia_gtx_120/program", "")
        unknown = self.write("project/apps/theirs/1.0/linux__home_made/program", "")
        self.assertIn("plan class home_made", self.call(install, status=1))
        self.assertFalse(files[2].exists() or (self.project / "calls").exists())
        shutil.rmtree(unknown.parent)

        self.call(install)
        self.assertEqual((self.project / "calls").read_text().split(), ["xadd", "update_versions", "stop", "start"])
        config = ElementTree.parse(files[0])
        self.assertEqual([each.text for each in config.iter("one_result_per_user_per_wu")], ["1"])
        self.assertEqual(len(config.findall("daemons/daemon")), 6)
        self.assertEqual(len(ElementTree.parse(files[1]).findall("app")), 3)
        self.assertLess({"mt", "nci", "cuda_fermi", "vbox64_mt", "opencl_nvidia_gtx_120", "holdfast_mt"},
                        set(self.classes_in_force()))
        once = [file.read_bytes() for file in files]
        self.call(install)
        self.assertEqual([file.read_bytes() for file in files], once)

        files[2].write_text("<plan_classes><plan_class><name>home_made</name></plan_class></plan_classes>")
        self.call(install)
        self.assertEqual([name for name in self.classes_in_force() if "holdfast" not in name], ["home_made"])
        self.assertIn("holdfast_mt", self.classes_in_force())
        shutil.rmtree(self.project / "apps/theirs")

    def check_pairsum(self):
        self.write("points.npy", npy_file(points(1500)))
        result = None
        for kernel in "distance", "wave":
            job = self.submit("pairsum", "points.npy", f"{kernel}.csv", "--kernel", kernel, "--k", "-3")
            if result:
                self.assertIn("belongs to another job", self.validate(result, status=1))
            result, other = self.compute("cpu"), self.compute("opencl")
            self.assertNotEqual(result, other)
            self.validate(result, other)
            wrong = with_last_sum_changed(result, lambda value: value * 1.05)
            self.validate(wrong)
            self.assertIn("differ at point 1500", self.validate(other, wrong, status=1))
            self.assertIn("nan", self.validate(with_last_sum_changed(result, lambda _: float("nan")), status=1))
            self.assertIn("cut off", self.validate(result[:-9], status=1))
            self.finish(job, result)
            self.assertEqual(len((self.here / f"{kernel}.csv").read_text().splitlines()), 1500)
        (self.project / "holdfast/jobs" / job / "points.npy").unlink()
        self.assertIn("is gone", self.validate(result, status=3))

    def check_lucas(self):
        job = self.submit("--quorum", "3", "lucas", "2207")
        self.assertEqual(self.last_workunit()["min_quorum"], "3")
        result = self.compute("cpu")
        changed = [json.dumps({**json.loads(result), **change})
                   for change in ({"timestamp": "later"}, {"res64": "0" * 16}, {"exponent": 2203})]
        self.validate(result, changed[0])
        self.assertIn("differ", self.validate(result, changed[1], status=1))
        self.assertIn("another job", self.validate(changed[2], status=1))
        self.assertIn("M2207 is not prime", self.finish(job, result))

        job = self.submit("lucas", "2203")
        self.call(self.project / "bin/holdfast-assimilate", "--error", "2", self.last_workunit()["wu_name"], "1", "0")
        self.assertIn("too many tasks failed", self.call(self.project / "bin/holdfast-job", "status", job))

    def check_denoise(self):
        self.write("in.png", noisy_png(48))
        job = self.submit("denoise", "in.png", "out.png", "--h", "10")
        result = self.compute("cpu")
        flat = [png_file([[level] * 48] * 48) for level in (120, 121, 122)]
        self.validate(flat[0], flat[1])
        self.assertIn("differ by 2 levels", self.validate(flat[0], flat[2], status=1))
        self.assertIn("another job", self.validate(noisy_png(47), status=1))
        self.validate(result)
        self.finish(job, result)
        self.assertEqual((self.here / "out.png").read_bytes(), result)

    def check_refusals(self):
        before = sorted(self.project.glob("holdfast/jobs/*-*"))
        self.assertIn("denoise, lucas, pairsum", self.submit("../sort", status=1))
        self.assertIn("is composite", self.submit("lucas", "9", status=1))
        for number in range(60):
            self.write(f"frames/{number}.png", noisy_png(8))
        self.assertIn("raise --parts", self.submit("--parts", "1", "denoise", "frames", "clean", "--h", "9", status=1))
        self.assertEqual(sorted(self.project.glob("holdfast/jobs/*-*")), before)

    def test_jobs_are_split_validated_and_joined(self):
        self.project = self.unpack("bundle", "project")
        self.write("project/config.xml", CONFIG.format(self.here))
        self.write("project/project.xml", "<boinc>\n</boinc>\n")
        for name in "xadd", "update_versions", "stop", "start":
            self.write(f"project/bin/{name}", f"#!/bin/sh\necho {name} >>calls\n").chmod(0o755)
        for name, text in ("dir_hier_path", DIR_HIER_PATH), ("create_work", CREATE_WORK):
            self.write(f"project/bin/{name}", text).chmod(0o755)
        for check in (self.check_versions, self.check_install, self.check_pairsum, self.check_lucas, self.check_denoise,
                      self.check_refusals):
            with self.subTest(check.__name__):
                check()


if __name__ == "__main__":
    unittest.main()
