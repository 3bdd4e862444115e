"""A build hook that makes the pins of requirements.txt the package's own dependencies.

An installer that is given only a git URL reads no lock file and no constraints, so this is the only way to reach it.
"""

from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class PinnedDependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["dependencies"] = Path(self.root, "requirements.txt").read_text(encoding="utf-8").splitlines()
