"""What a script needs to be a step of a workflow."""

from __future__ import annotations

import os
from collections.abc import Mapping

from . import _channel
from .result import Result

TYPE_CHECKING = False  # importing typing would slow the start of every step
if TYPE_CHECKING:
    from typing import Any, SupportsFloat

    from numpy.typing import ArrayLike, NDArray

# The datasets of shots and of modes that have a row for each shot, beside the conditions.
PER_SHOT = {"patterns", "spectra", "labels", "intensities", "centres", "widths", "saturated", "role", "age", "drift"}


class Input(Result):
    """A result that a step is given. In a list of them, `at` has each one's place in its sweep."""

    def __init__(self, described: Mapping[str, Any]) -> None:
        self._datasets = {dataset["name"]: dataset for dataset in described["datasets"]}
        units = {name: dataset["unit"] for name, dataset in self._datasets.items()}
        metrics = {name: float(value) for name, value in described["metrics"].items()}
        super().__init__(units, self._read, metrics, described["simulated"])
        self.at: dict[str, Any] = described["at"]

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        """Replace or add a dataset in the script's copy, as `shots["spectra"] -= dark` does."""
        import numpy as np

        self.units.setdefault(name, "")
        self._loaded[name] = np.asanyarray(values)

    def take(self, kept: ArrayLike) -> Result:
        """Keep some of these shots, or of these modes' shots: by a truth value for each, or by their rising numbers."""
        import numpy as np

        is_shots = "reference_shots" in self and "origin/shots" not in self
        if not is_shots and "role" not in self:
            raise TypeError("take is for shots and for modes; index the datasets of any other result yourself")
        rows = np.arange(len(self["spectra" if is_shots else "role"]))[np.asarray(kept)]
        if np.any(np.diff(rows) <= 0):
            raise ValueError("the shots must stay in their order, since drift and bleaching are read from that")

        def load(name: str) -> NDArray[Any]:
            values = self[name]
            if is_shots and name in ("reference_shots", "parts/starts"):  # which count the shots before them
                return np.searchsorted(rows, values)
            if name == "age" and values.size == 0:
                return rows
            has_a_row_a_shot = name in PER_SHOT or name.startswith("conditions/")
            return values[rows] if has_a_row_a_shot and values.size else values

        return Result(self.units, load, self.metrics, self.simulated)

    def _read(self, name: str) -> NDArray[Any]:
        import numpy as np

        dataset = self._datasets[name]
        if dataset["type"] == "str":
            return np.array(dataset["texts"] or [], dtype=str).reshape(dataset["shape"])
        return np.fromfile(_channel.fetch(dataset["file"]), dtype=dataset["type"]).reshape(dataset["shape"])


class Named(dict[str, "Any"]):
    """A dict whose KeyError says what there is, and where more would go in the workflow."""

    def __init__(self, place: str, entries: Mapping[str, Any]) -> None:
        super().__init__(entries)
        self.place = place

    def __missing__(self, name: str) -> Any:
        raise KeyError(f"the step has no {name!r} under `{self.place}`; it has {', '.join(self) or 'none'}")


class Step:
    """A running step: what it was given, and the way to store what it makes."""

    def __init__(self) -> None:
        import json

        with open(os.path.join(_channel.folder(), "step.json"), encoding="utf-8") as file:
            described = json.load(file)
        inputs = {}
        for name, given in described["inputs"].items():
            inputs[name] = [Input(point) for point in given] if isinstance(given, list) else Input(given)
        self.inputs: dict[str, Any] = Named("in", inputs)  # an Input each, or a list where the workflow has one
        self.params: dict[str, Any] = Named("params", described["params"])
        self._simulated: bool = described["simulated"]
        self._saves = 0

    @property
    def simulated(self) -> bool:
        """Whether the result will be marked as resting on a simulation."""
        return self._simulated

    def mark_simulated(self) -> None:
        """Mark the result, and all that comes of it, as simulated. Simulated inputs do so by themselves."""
        self._simulated = True
        _channel.send("simulated")

    def save(self, base: Mapping[str, ArrayLike] | None = None, /, **datasets: ArrayLike | Mapping[str, Any]) -> None:
        """Store datasets by name, on top of those of a base such as an input. A dict adds to a group."""
        if base is not None and not isinstance(base, Mapping):
            raise TypeError("a dataset needs a name, as in step.save(spectra=array); only an input or a dict may stand before the names")
        units = base.units if isinstance(base, Result) else {}
        base = base or {}
        kept: dict[str, object] = {name: base[name] for name in base if name not in datasets}
        for name, values in {**kept, **datasets}.items():
            self._save(name, values, units)

    def _save(self, name: str, values: object, units: Mapping[str, str]) -> None:
        import json

        if isinstance(values, Mapping):
            for member, inner in values.items():
                self._save(f"{name}/{member}", inner, units)
            return
        array = storable(name, values)
        described: dict[str, Any] = {"name": name, "shape": array.shape, "unit": units.get(name, "")}
        self._saves += 1
        described["file"] = f"saved-{os.getpid()}-{self._saves}"
        with open(os.path.join(_channel.folder(), described["file"]), "wb") as file:
            if array.dtype.kind == "U":
                described["type"] = "str"
                file.write(json.dumps(array.ravel().tolist()).encode())
            else:
                described["type"] = array.dtype.name
                array.tofile(file)
        _channel.send("dataset", json.dumps(described))

    def unit(self, dataset: str, unit: str) -> None:
        """Give a saved dataset a unit, such as "nm"."""
        _channel.send("unit", f"{dataset}\n{unit}")

    def metric(self, name: str, value: SupportsFloat, *, label: str = "", unit: str = "", meaning: str = "") -> None:
        """Store a number that the closing table, the report and a sweep's summary show.

        The report names it by its label, and gives its unit and its meaning. It prints the unit "share" as a percentage.
        """
        if getattr(value, "size", 1) != 1:
            raise TypeError(f"the metric {name!r} must be one number; store an array with step.save")
        words = [" ".join(text.split()) for text in (label, unit, meaning)]
        _channel.send("metric", "\n".join([name, repr(float(value)), *words]))

    def file(self, name: str) -> str:
        """Return the path at which to write a file that belongs in the output folder."""
        if os.path.isabs(name) or ".." in name.split("/") or not name:
            raise ValueError(f"{name!r} would not lie in the step's output folder; use a name such as fit.csv")
        path = os.path.join(_channel.folder(), "outputs", name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    def figure(self, figure: Any, name: str = "figure") -> None:
        """Store a matplotlib figure as PDF, SVG and PNG. One of simulated data says so in a corner."""
        import matplotlib

        note = figure.text(0.995, 0.005, "Simulated data" if self.simulated else "", ha="right", va="bottom", size=7, color="0.35")
        with matplotlib.rc_context({"svg.hashsalt": "laseflow"}):  # with no date and no random names, the same bytes
            figure.savefig(self.file(name + ".pdf"), metadata={"CreationDate": None})
            figure.savefig(self.file(name + ".svg"), metadata={"Date": None})
            figure.savefig(self.file(name + ".png"), dpi=200)
        note.remove()

    def progress(self, done: int, total: int) -> None:
        """Report how much of the work is done."""
        _channel.send("progress", f"{int(done)} {int(total)}")

    def warn(self, text: str) -> None:
        """Say something about the result, now and whenever it comes from the cache."""
        _channel.send("warn", str(text))


def storable(name: str, values: object) -> NDArray[Any]:
    """Convert values to an array of one of the types that a result holds."""
    import numpy as np

    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, values.data)
    array = np.asarray(values)
    kind = array.dtype.kind
    if kind == "S" or (kind == "O" and all(isinstance(item, str) for item in array.flat)):
        return array.astype(str)
    if kind == "b":
        return array.astype(np.uint8)
    if kind == "f" and array.itemsize not in (4, 8):
        return array.astype(np.float64)
    if kind == "c":
        raise TypeError(f"dataset {name!r} is complex; save its real and imaginary parts under two names")
    if kind not in "iufU":
        raise TypeError(f"dataset {name!r} is no rectangular array of real numbers or of text")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


_running: list[Step] = []


def step() -> Step:
    """Return the step that this script is running as."""
    if not _running:
        _running.append(Step())
    return _running[0]
