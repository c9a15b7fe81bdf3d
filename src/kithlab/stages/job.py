"""What a stage is handed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kithlab.config.protocol import Protocol
from kithlab.config.sweep import Sweep


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    inputs: dict[str, Path]
    outputs: dict[str, Path]
    """Where to write. These move to their places once the stage has returned."""
    threads: int

    @property
    def work(self) -> Path:
        return self.outputs["work"]

    @property
    def protocol(self) -> Protocol:
        return Protocol(**self.settings["protocol"])

    @property
    def sweep(self) -> Sweep:
        return Sweep(**self.settings["sweep"])

    def group(self, kind: str) -> dict[str, Path]:
        """The inputs named `kind/NAME`, by NAME."""
        return {name.partition("/")[2]: path for name, path in self.inputs.items() if name.startswith(f"{kind}/")}

    def within(self, kind: str) -> "Job":
        """The settings and inputs of another study that this job was handed under `kind`."""
        return Job(self.settings[kind], self.group(kind), self.outputs, self.threads)
