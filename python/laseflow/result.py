"""A step's result, as NumPy arrays by name."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping

TYPE_CHECKING = False  # importing typing would slow the start of every step
if TYPE_CHECKING:
    from typing import Any

    from numpy.typing import NDArray


class Result(Mapping[str, "NDArray[Any]"]):
    """The datasets of one result. Each is read when it is first asked for, and is the caller's own copy.

    A dataset in a group has a name such as "conditions/power". The group's own name gives a dict.
    """

    def __init__(
        self,
        units: Mapping[str, str],
        load: Callable[[str], NDArray[Any]],
        metrics: Mapping[str, float],
        simulated: bool,
    ) -> None:
        self.units = dict(units)  # of every dataset; empty for one that has none
        self.metrics = dict(metrics)
        self.simulated = simulated  # it, or something that it came from, was simulated
        self._load = load
        self._loaded: dict[str, NDArray[Any]] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self.units:
            group = {member.removeprefix(f"{name}/"): self[member] for member in self if member.startswith(f"{name}/")}
            if group:
                return group
            raise KeyError(f"there is no dataset {name!r}; this result has {', '.join(self) or 'none'}")
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self.units or any(member.startswith(f"{name}/") for member in self)

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.units)

    def __repr__(self) -> str:
        return f"<result with {', '.join(self) or 'no datasets'}>"


def read(path: str | os.PathLike[str]) -> Result:
    """Open a result's HDF5 file, in the cache or exported."""
    import json

    import h5py
    import numpy as np

    units: dict[str, str] = {}

    def note(name: bytes, about: Any) -> None:
        """Note a dataset's unit. Making an h5py object of each would take most of the time."""
        if about.type == h5py.h5o.TYPE_DATASET:
            has_unit = h5py.h5a.exists(file.id, b"units", obj_name=name)
            units[name.decode()] = file[name].attrs["units"] if has_unit else ""

    def load(name: str) -> NDArray[Any]:
        with h5py.File(path, "r", locking=False) as file:
            dataset = file[name]
            if h5py.check_string_dtype(dataset.dtype):
                return np.array(dataset.asstr()[()], dtype=str)
            return np.asarray(dataset[()])

    with h5py.File(path, "r", locking=False) as file:
        h5py.h5o.visit(file.id, note, info=True)
        record = json.loads(file.attrs["provenance"])
    metrics = {metric["name"]: float(metric["value"]) for metric in record.get("metrics", [])}
    return Result(units, load, metrics, record.get("simulated", False))
