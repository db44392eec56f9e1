"""Run a workflow and read its results. The laseflow program does the work; this reads its JSON."""

from __future__ import annotations

import html
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from .result import Result, read

StrPath = Union[str, "os.PathLike[str]"]


class Error(Exception):
    """The program refused a workflow or a call, or could not finish it. The text is the program's own."""


class StepError(Error):
    """Some steps failed. `run` has the results of the others."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


@dataclass(frozen=True)
class Outcome:
    """What became of one step, or of one point of a sweep."""

    name: str  # "sn", or "sn[seed=1]"
    step: str  # "sn"
    use: str
    status: str  # "ran", "cached", "failed" or "skipped"
    seconds: float
    at: dict[str, Any]  # its value on each axis of a sweep
    metrics: dict[str, float]
    simulated: bool
    warnings: list[str]
    error: str
    file: str  # the result's, in the cache
    outputs: dict[str, str]  # the dataset that holds each of its files, by suffix


@dataclass(frozen=True)
class Forecast:
    """What a run would do with one step."""

    name: str
    status: str  # "cached", "would-run" or "waits"
    why: list[str]


@dataclass(frozen=True)
class Figure:
    """A step's figure, which shows itself in Jupyter."""

    name: str
    data: dict[str, bytes] = field(repr=False)  # by format: "png", "svg", "pdf", and "csv" for its numbers

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        if "png" not in self.data:
            return None
        pixels = int.from_bytes(self.data["png"][16:20], "big")  # the width, in the header
        return self.data["png"], {"width": min(pixels // 2, 900)}  # it is drawn for print

    def _repr_svg_(self) -> str | None:
        if "png" in self.data or "svg" not in self.data:
            return None
        return self.data["svg"].decode()


class Workflow:
    """A workflow file, or the name of a shipped one.

    As on the command line, the cache and the output folder follow the working directory: that
    of the moment when this is made. `program` is laseflow, or your own program with further kinds.
    """

    def __init__(self, workflow: StrPath, *, cache: StrPath | None = None, program: StrPath | None = None) -> None:
        self.workflow = os.fspath(workflow)
        self._folder = os.getcwd()
        self._flags = _flags(cache=cache)
        wanted = os.fspath(program or os.environ.get("LASEFLOW_PROGRAM") or "laseflow")
        found = shutil.which(os.path.expanduser(wanted))
        if found is None:
            raise Error(f"the program {wanted} cannot be found; put it on the PATH, or give its path as program=")
        self._program = os.path.abspath(found)

    def __repr__(self) -> str:
        return f"Workflow({self.workflow!r})"

    def run(
        self,
        *steps: str,
        set: Mapping[str, object] | None = None,
        measure: bool = False,
        allow_scripts: bool = False,
        jobs: int | None = None,
        executor: str | None = None,
        backend: str | None = None,
        out: StrPath | None = None,
        quiet: bool = False,
    ) -> Run:
        """Bring the named steps (with none, all) up to date.

        `set` holds overrides, such as {"sn.epochs": 50, "params.chip": "left"}. The other options are
        the command's flags. `quiet` hides the progress, and gives the steps' warnings as Python's.
        """
        overrides = _overrides(set)
        flags = _flags(jobs=jobs, executor=executor, backend=backend, out=out)
        flags += [flag for flag, wanted in {"--measure": measure, "--allow-scripts": allow_scripts}.items() if wanted]
        status, output, said = self._call("run", ["--json", *overrides, *flags], steps, echo=not quiet)
        if not output:
            raise Error(said)
        run = Run(self, overrides, [self._outcome(step) for step in json.loads(output)["steps"]])
        if quiet:
            for outcome in run.outcomes:
                for warning in outcome.warnings:
                    warnings.warn(f"{outcome.name}: {warning}", stacklevel=2)
        if status != 0:
            failures = [f"{o.name}: {o.error}" for o in run.outcomes if o.status == "failed"]
            raise StepError("\n".join(failures) or said, run)
        return run

    def status(self, *steps: str, set: Mapping[str, object] | None = None) -> list[Forecast]:
        """Say what `run` would do, and why. It runs nothing."""
        output = self._ask("status", ["--json", *_overrides(set)], steps)
        return [Forecast(step["name"], step["status"], step["why"]) for step in json.loads(output)["steps"]]

    def _outcome(self, step: dict[str, Any]) -> Outcome:
        return Outcome(
            name=step["name"],
            step=step["step"],
            use=step["use"],
            status=step["status"],
            seconds=step["seconds"],
            at=step.get("at", {}),
            metrics={name: math.nan if value is None else float(value) for name, value in step["metrics"].items()},
            simulated=step.get("simulated", False),
            warnings=step.get("warnings", []),
            error=step.get("error", ""),
            file=step["file"] and os.path.join(self._folder, step["file"]),
            outputs=step.get("outputs", {}),
        )

    def _ask(self, command: str, flags: Sequence[str], arguments: Sequence[str]) -> str:
        status, output, said = self._call(command, flags, arguments, echo=False)
        if status != 0:
            raise Error(said)
        return output

    def _call(self, command: str, flags: Sequence[str], arguments: Sequence[str], echo: bool) -> tuple[int, str, str]:
        """Run the program, and return its exit status, its output and its messages."""
        words = [self._program, command, *self._flags, *flags, "--", self.workflow, *arguments]
        said = []
        # In a session of its own it gets Ctrl-C only from here. A second one would cost it its checkpoints.
        with tempfile.TemporaryFile("w+", encoding="utf-8") as output, subprocess.Popen(
            words,
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                for line in process.stderr or []:
                    said.append(line)
                    if echo:
                        print(line, end="", file=sys.stderr, flush=True)
                status = process.wait()
            except BaseException:
                _interrupt(process)
                raise
            output.seek(0)
            return status, output.read(), "".join(said).strip() or f"laseflow ended with the status {status}"


class Run(Mapping[str, Result]):
    """The results of one run, by the name of a step or of a point: run["sn[seed=1]"]["training_loss"]."""

    def __init__(self, workflow: Workflow, overrides: list[str], outcomes: list[Outcome]) -> None:
        self.outcomes = outcomes
        self._workflow = workflow
        self._overrides = overrides
        self._by_name = {outcome.name: outcome for outcome in outcomes if outcome.file}

    def __getitem__(self, name: str) -> Result:
        return read(self._finished(name).file)

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def rows(self, step: str) -> list[dict[str, Any]]:
        """Give a row for each point of a swept step: its name, its place, its metrics and whether it is simulated.

        pandas.DataFrame takes the list. A metric that has the name of an axis is called "NAME (metric)".
        """
        rows = []
        for point in self._points(step):
            row = {"name": point.name, **point.at, "simulated": point.simulated}
            for name, value in point.metrics.items():
                row[f"{name} (metric)" if name in row else name] = value
            rows.append(row)
        return rows

    def figure(self, step: str, name: str | None = None) -> Figure:
        """Give a step's figure. `name` says which, where a script drew several."""
        outcome = self._finished(step)
        figures: dict[str, dict[str, str]] = {}  # the dataset of each format, by the figure's name
        for suffix, dataset in outcome.outputs.items():
            stem, _, extension = suffix.rpartition(".")
            figures.setdefault(stem.lstrip("./"), {})[extension] = dataset
        names = [stem for stem, formats in figures.items() if formats.keys() & {"png", "svg", "pdf"}]
        if name is None and len(names) == 1:
            name = names[0]
        if not names:
            raise KeyError(f"{step} has no figure; name the step that draws it")
        if name not in names:
            raise KeyError(f"name one of the figures of {step}: {', '.join(map(repr, names))}")
        result = read(outcome.file)
        return Figure(f"{step} {name}".strip(), {kind: result[at].tobytes() for kind, at in figures[name].items()})

    def export(self, step: str, file: StrPath, *datasets: str) -> None:
        """Copy a result out, as `laseflow export` does: as .h5, .mat, .csv, .npy or .npz, or a figure."""
        flags = self._overrides + [f"--dataset={dataset}" for dataset in datasets]
        self._workflow._ask("export", flags, [step, os.path.abspath(file)])

    def _points(self, name: str) -> list[Outcome]:
        points = [outcome for outcome in self.outcomes if name in (outcome.name, outcome.step)]
        if not points:
            steps = dict.fromkeys(outcome.step for outcome in self.outcomes)
            raise KeyError(f"this run has no step {name!r}; it has {', '.join(steps)}")
        return points

    def _finished(self, name: str) -> Outcome:
        if name in self._by_name:
            return self._by_name[name]
        points = self._points(name)
        if len(points) > 1:
            raise KeyError(f"{name} is a sweep of {len(points)} steps; name one, such as {points[0].name!r}")
        if not points[0].file:
            raise KeyError(f"{name} has no result: {points[0].error}")
        return points[0]

    def _table(self) -> list[tuple[str, str, str]]:
        table = []
        for outcome in self.outcomes:
            words = [f"{name} {value:.4g}" for name, value in outcome.metrics.items()]
            if words and outcome.simulated:
                words.append("(simulated)")
            table.append((outcome.name, outcome.status, "  ".join(words)))
        return table

    def __repr__(self) -> str:
        width = max(len(outcome.name) for outcome in self.outcomes)
        return "\n".join(f"{name:{width}}  {status:7}  {metrics}".rstrip() for name, status, metrics in self._table())

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left">{}</td>'
        rows = ("".join(cell.format(html.escape(text)) for text in row) for row in self._table())
        return '<table class="tex2jax_ignore mathjax_ignore">' + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _interrupt(process: subprocess.Popen[str]) -> None:
    """Ask the program to stop, and wait while it saves its checkpoints. A further Ctrl-C ends it at once."""
    process.send_signal(signal.SIGINT)
    try:
        process.communicate()
    except KeyboardInterrupt:
        process.send_signal(signal.SIGINT)


def _flags(**values: StrPath | int | None) -> list[str]:
    return [f"--{name}={_text(value)}" for name, value in values.items() if value is not None]


def _overrides(values: Mapping[str, object] | None) -> list[str]:
    return [f"--set={target}={_text(value)}" for target, value in (values or {}).items()]


def _text(value: object) -> str:
    """Write a value as --set reads it: text as it is, and anything else as JSON, which is YAML."""
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    raise TypeError(f"{value!r} cannot be a parameter's value; give numbers, text, truth values, lists or dicts")
