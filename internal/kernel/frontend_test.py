"""Drives the kernel as Jupyter's front end does, which sends all its cells at once."""

import os
import time
import unittest

from jupyter_client.manager import start_new_kernel

PATIENCE = 600


def touch(name):
    return f'%%\nos.WriteFile("{name}", nil, 0o666)'


class FrontEnd(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.manager, cls.client = start_new_kernel(kernel_name="laseflow", startup_timeout=PATIENCE)

    @classmethod
    def tearDownClass(cls):
        cls.client.stop_channels()
        cls.manager.shutdown_kernel()

    def statuses(self, sent):
        replies = [self.client.get_shell_msg(timeout=PATIENCE) for _ in sent]
        self.assertEqual([reply["parent_header"]["msg_id"] for reply in replies], sent)
        return [reply["content"]["status"] for reply in replies]

    def wait_for(self, name):
        deadline = time.monotonic() + PATIENCE
        while not os.path.exists(name):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def test_no_cell_runs_after_one_that_fails(self):
        for failing in "%%\nos.Exit(1)", "func {":
            sent = [self.client.execute(code) for code in (failing, touch("fired"), "!touch fired")]
            self.assertEqual(self.statuses(sent), ["error", "aborted", "aborted"])
            self.assertFalse(os.path.exists("fired"))
        self.assertEqual(self.statuses([self.client.execute(touch("mended"))]), ["ok"])
        self.assertTrue(os.path.exists("mended"))

    def test_no_cell_runs_after_one_that_is_interrupted(self):
        sent = [self.client.execute(code) for code in (touch("training") + "\ntime.Sleep(time.Hour)", touch("fired"))]
        self.wait_for("training")
        self.manager.interrupt_kernel()
        self.assertEqual(self.statuses(sent), ["error", "aborted"])
        self.assertFalse(os.path.exists("fired"))

    def test_a_cell_that_is_interrupted_while_it_compiles_does_not_start(self):
        sent = [self.client.execute("!touch compiling\n" + touch("started") + "\nnotebook.Jobs(1)")]
        self.wait_for("compiling")
        time.sleep(0.1)
        self.manager.interrupt_kernel()
        self.assertEqual(self.statuses(sent), ["error"])
        self.assertFalse(os.path.exists("started"))

    def test_completion_offers_each_name_once_and_no_test(self):
        def matches(code):
            for _ in range(20):  # gopls gives none until it has read the packages
                self.client.complete(code)
                found = self.client.get_shell_msg(timeout=PATIENCE)["content"]["matches"]
                if found:
                    break
                time.sleep(2)
            return found

        self.assertEqual(matches("%%\nnotebook.Op").count("Open"), 1)
        self.assertEqual([name for name in matches("%%\nnotebook.Ste") if name.startswith("Test")], [])

    def test_a_cell_can_ask_for_input(self):
        sent = [self.client.execute("%with_inputs\n!read word; echo $word > typed")]
        self.client.get_stdin_msg(timeout=PATIENCE)
        self.client.input("seven")
        self.assertEqual(self.statuses(sent), ["ok"])
        with open("typed") as file:
            self.assertEqual(file.read(), "seven\n")


if __name__ == "__main__":
    unittest.main()
