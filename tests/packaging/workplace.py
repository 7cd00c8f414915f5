"""What the tests of installed things share: a directory, an environment of its own, sample inputs, and waiting."""
import array
import os
import random
import struct
import subprocess
import tempfile
import time
import unittest
import zlib
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HOLDFAST_BUILD", SOURCE / "build"))
STATE = "home/.local/state"
CLIENT_FLAGS = ["--gui_rpc_unix_domain", "--no_info_fetch", "--skip_cpu_benchmarks"]


def points(count):
    chance = random.Random(1)
    return [[chance.random(), chance.random(), chance.random(), chance.uniform(-1, 1)] for _ in range(count)]


def npy_file(rows):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({len(rows)}, 4), }}".ljust(117) + "\n"
    values = array.array("f", [value for row in rows for value in row])
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + values.tobytes()


def png_file(rows):
    """Grey, with 8 bits."""
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 0, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))) + chunk(b"IEND", b""))


def noisy_png(side=48):
    chance = random.Random(1)
    return png_file([[chance.randrange(100, 140) for _ in range(side)] for _ in range(side)])


def unshare(*flags):
    """The words that run a command in new namespaces, or None if this machine gives none."""
    words = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *flags]
    return words if subprocess.run([*words, "true"], capture_output=True, check=False).returncode == 0 else None


class Workplace(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.here = Path(directory.name).resolve()
        self.environment = {**os.environ, "HOME": str(self.here / "home"), "XDG_STATE_HOME": str(self.here / STATE),
                            "HOLDFAST_LOCK_DIR": str(self.here / "locks"), "HOLDFAST_PACKAGE_DIR": str(self.here),
                            "CUDA_MPS_PIPE_DIRECTORY": str(self.here / "no-mps"),
                            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.here}/no-bus"}
        self.write(f"{STATE}/holdfast/cc_config.xml",
                   "<cc_config><options><no_info_fetch>1</no_info_fetch></options></cc_config>")

    def write(self, name, content):
        path = self.here / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def start(self, *words, cwd=".", **options):
        options.setdefault("stdout", subprocess.PIPE)
        process = subprocess.Popen(list(map(str, words)), cwd=self.here / cwd, env=self.environment, text=True,
                                   stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def call(self, *words, status=0, cwd="."):
        """Gives all that it printed. A status of None takes any."""
        process = self.start(*words, cwd=cwd)
        printed = process.communicate()[0]
        if status is not None:
            self.assertEqual(process.returncode, status, f"{words}:\n{printed}")
        return printed

    def quit_at_the_end(self, holdfast):
        self.addCleanup(subprocess.run, [holdfast, "quit"], env=self.environment, capture_output=True, check=False)

    def eventually(self, condition):
        """Gives its first true value. The limit only ends a test that has already failed."""
        end = time.monotonic() + 240
        while not (value := condition()):
            self.assertLess(time.monotonic(), end, "it never happened")
            time.sleep(0.05)
        return value

    def unpack(self, kind, into):
        (self.here / into).mkdir()
        self.call("tar", "-xf", self.call(SOURCE / "packaging/make", BUILD, kind).strip(), cwd=into)
        return self.here / into
