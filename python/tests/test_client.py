"""The client, against the program of pkg/cli's tests, which runs this file."""

import contextlib
import io
import os
import signal
import tempfile
import threading
import time
import unittest
from pathlib import Path

import numpy as np
import scipy.io

import laseflow

WORKFLOW = """
params: {base: 10}
steps:
  a:      {use: number, with: {value: $base, padding: 3}}
  swept:  {use: number, sweep: {value: [1, 2.5], label: ['007', '<b> x'], extras: [[1, 2]]}}
  minus:  {use: negate, in: {of: a}}
  text:   {use: print, in: {of: minus}}
  scan:   {use: number, sweep: {seed: [1, 2], value: [1, 2]}}
  table:  {use: summarise, in: {points: scan}}
  plot:   {use: plot-sweep, in: {summaries: table}}
  long:   {use: iterate, with: {label: long, epochs: 4}}
"""


class Client(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="a folder ")
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        self.folder = Path(folder.name)
        os.chdir(self.folder)
        os.environ["TESTKINDS_DIR"] = folder.name
        Path("w.yaml").write_text(WORKFLOW)
        self.workflow = laseflow.Workflow("w.yaml")

    def test_overrides_reach_steps_and_arrays_come_back(self):
        os.chdir("/")  # it keeps to the folder in which it was made
        overrides = {"params.base": np.float32(0.5), "a.extras": np.array([1e-3, 2]), "a.label": "--x: [y"}
        self.assertEqual(self.workflow.status("a", set=overrides)[0].why, ["not run before"])
        run = self.workflow.run("minus", set=overrides, jobs=1, quiet=True)
        self.assertEqual(list(run), ["a", "minus"])
        self.assertEqual(run["minus"].metrics, {"value": -2.501})
        self.assertEqual(run["a"]["padding"].tolist(), [0, 0, 0])
        self.assertEqual(run["a"].units["value"], "nm")
        self.assertEqual([f.status for f in self.workflow.status("minus", set=overrides)], ["cached", "cached"])
        run.export("minus", self.folder / "minus.mat", "value")
        self.assertEqual(scipy.io.loadmat(self.folder / "minus.mat")["value"], -2.501)

    def test_a_sweep_is_rows_of_typed_values(self):
        run = self.workflow.run("swept", quiet=True)
        rows = run.rows("swept")
        places = [(row["value"], row["label"]) for row in rows]
        self.assertEqual(places, [(1, "007"), (1, "<b> x"), (2.5, "007"), (2.5, "<b> x")])
        self.assertEqual((rows[3]["extras"], rows[3]["value (metric)"]), ([1, 2], 5.5))
        self.assertEqual(run[rows[3]["name"]]["value"], 5.5)
        self.assertIn("&lt;b&gt;", run._repr_html_())
        with self.assertRaisesRegex(KeyError, "a sweep of 4 steps"):
            run["swept"]

    def test_a_figure_shows_itself(self):
        run = self.workflow.run("plot", quiet=True)
        figure = run.figure("plot")
        self.assertEqual(figure._repr_png_()[0], Path("results/w/plot.png").read_bytes())
        self.assertTrue(figure.data["pdf"].startswith(b"%PDF"))
        with self.assertRaisesRegex(KeyError, "has no figure"):
            run.figure("table")

    def test_progress_and_warnings_are_never_lost(self):
        with contextlib.redirect_stderr(io.StringIO()) as said:
            self.workflow.run("text")
        self.assertIn("-10 is negative", said.getvalue())
        with self.assertWarnsRegex(UserWarning, "text: -10 is negative"):
            self.workflow.run("text", quiet=True)

    def test_errors_are_the_programs_own(self):
        with self.assertRaisesRegex(laseflow.Error, 'did you mean "seed"'):
            self.workflow.run(set={"a.sed": 1}, quiet=True)
        with self.assertRaisesRegex(laseflow.StepError, "a: told to fail") as raised:
            self.workflow.run("minus", "scan", set={"a.fault": "error"}, quiet=True)
        run = raised.exception.run
        self.assertEqual(run["scan[seed=2,value=2]"].metrics["value"], 3)
        with self.assertRaisesRegex(KeyError, "minus has no result: it needs a"):
            run["minus"]
        with self.assertRaisesRegex(laseflow.Error, "cannot be found"):
            laseflow.Workflow("w.yaml", program="./none")

    def test_an_interrupt_stops_the_program_and_keeps_its_checkpoint(self):
        def interrupt():
            while "long2" not in Path("ran").read_text():
                time.sleep(0.005)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts without it
        Path("ran").touch()
        Path("hold-long2").touch()
        threading.Thread(target=interrupt, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            self.workflow.run("long", quiet=True)
        self.assertIn("resumes from its checkpoint", self.workflow.status("long")[0].why)


if __name__ == "__main__":
    unittest.main()
