"""`make wheels`: the pins install with no compiler, on each supported system and Python. It asks the package index."""

import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
SYSTEMS = {
    "Linux on x86-64": "x86_64-manylinux_2_28",
    "Linux on arm64": "aarch64-manylinux_2_28",
    "macOS on Apple silicon": "aarch64-apple-darwin",
    "macOS on Intel": "x86_64-apple-darwin",
    "Windows on x86-64": "x86_64-pc-windows-msvc",
}


def python_versions():
    """All that `requires-python` admits. Without an upper bound, that includes some for which there are no wheels."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return list(SpecifierSet(project["requires-python"]).filter(f"3.{minor}" for minor in range(30)))


def problem(system, version):
    """requirements.in is resolved too, so a pin that is missing or no longer fits it is found."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    command += ["requirements.in", "requirements.txt", "--constraint", "constraints.txt", "--only-binary", ":all:"]
    command += ["--python", sys.executable, "--python-platform", SYSTEMS[system], "--python-version", version]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    if done.returncode:
        return done.stderr
    pins = {line.partition(" ")[0] for line in (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()}
    unpinned = set(done.stdout.split()) - pins
    return unpinned and f"requirements.txt lacks {', '.join(sorted(unpinned))}. Run `make pins`."


if __name__ == "__main__":
    versions = python_versions()
    with ThreadPoolExecutor(4) as pool:  # Most of the time goes on waiting for the index.
        checks = {case: pool.submit(problem, *case) for case in product(SYSTEMS, versions)}
    for (system, version), check in checks.items():
        if found := check.result():
            sys.exit(f"{system}, Python {version}: {found}")
    print(f"Wheels are enough for Python {', '.join(versions)} on {', '.join(SYSTEMS)}.")
