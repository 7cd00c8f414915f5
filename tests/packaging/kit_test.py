"""The example application, built against an installed kit, and run alone, under Holdfast and under the stock client."""
import fcntl
import os
import signal
import socket
import struct
import sys
import unittest

from workplace import BUILD, SOURCE, STATE, Workplace, unshare

ANSWER = "837799 takes 524 steps\n"  # for starts up to a million
ISOLATED = "HOLDFAST_TEST_HAS_ONLY_LOOPBACK"


def bring_up_loopback():
    set_interface_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_interface_flags, struct.pack("16sH22x", b"lo", up))


class Kit(Workplace):
    def build(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.here / "first")
        prefix = (self.here / "first").rename(self.here / "moved")
        for file in prefix.rglob("*.cmake"):
            self.assertNotIn(str(SOURCE), file.read_text())
        self.call("cmake", "-S", prefix / "share/doc/holdfast/examples/collatz", "-B", "example", "-G", "Ninja",
                  f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror")
        self.call("cmake", "--build", "example")
        self.holdfast = prefix / "bin/holdfast"
        self.project = prefix / "libexec/holdfast/holdfast-project"
        self.quit_at_the_end(self.holdfast)

    def answer(self, name):
        return (self.here / name).read_text()

    def check_alone(self):
        for backend in "cpu", "opencl":
            said = self.call("example/collatz", 1000000, backend, "--backend", backend)
            self.assertIn(f"computing with {backend}", said)
            self.assertEqual(self.answer(backend), ANSWER)

    def check_checkpoint(self):
        for backend, said in ("cpu", "computing"), ("opencl", "resumed from the checkpoint"):
            running = self.start("example/collatz", 10**10, "long", "--backend", backend, "--checkpoint-period", 0)
            self.assertTrue(any(said in line for line in running.stdout))
            self.eventually((self.here / "long.checkpoint.a").exists)
            running.send_signal(signal.SIGKILL)
            running.wait()

    def submit(self, out, *flags):
        self.call(self.holdfast, "submit", *flags, "--output", out, "example/collatz", 1000000, out)

    def check_under_holdfast(self):
        self.submit("holdfast.txt", "--wait")
        self.assertEqual(self.answer("holdfast.txt"), ANSWER)

    def check_under_the_stock_client(self):
        stock = BUILD / "stock/usr/bin/boinc"
        if ISOLATED not in os.environ or not stock.exists():
            self.skipTest("it needs the stock client, and a network namespace for it")
        url, key = self.call(self.project, "--dir", f"{STATE}/holdfast/local-project", "--account").split()
        self.call(self.holdfast, "drain", url)
        self.submit("stock.txt", "--backend", "cpu")
        self.write("stock/cc_config.xml", "<cc_config><options><dont_contact_ref_site>1</dont_contact_ref_site>"
                   "<no_gpus>1</no_gpus></options></cc_config>")
        self.write("stock/global_prefs_override.xml", "<global_preferences><run_on_batteries>1</run_on_batteries>"
                   "<run_if_user_active>1</run_if_user_active><suspend_cpu_usage>0</suspend_cpu_usage>"
                   "<disk_max_used_pct>100</disk_max_used_pct></global_preferences>")
        self.start(stock, "--no_info_fetch", "--skip_cpu_benchmarks", "--allow_multiple_clients", "--redirectio",
                   "--no_priority_change", "--attach_project", url, key, cwd="stock")
        self.eventually((self.here / "stock.txt").exists)
        self.assertEqual(self.answer("stock.txt"), ANSWER)
        self.assertRegex(self.answer("stock/stdoutdae.txt"), "Computation for task collatz.* finished")

    def test_the_example(self):
        self.build()
        for check in (self.check_alone, self.check_checkpoint, self.check_under_holdfast,
                      self.check_under_the_stock_client):
            with self.subTest(check.__name__):
                check()


if __name__ == "__main__":
    if ISOLATED in os.environ:
        bring_up_loopback()
    elif words := unshare("--net"):
        os.execvpe(words[0], [*words, sys.executable, "-B", *sys.argv], {**os.environ, ISOLATED: "1"})
    unittest.main()
