"""The git working tree that contains the tests."""

import os
import subprocess
from pathlib import Path


class Workspace:
    def __init__(self, directory: Path, fallback_root: str | None) -> None:
        """`fallback_root` is used as the root if `directory` is not in a git repository."""
        self._directory = directory
        self._root = Path(
            self.run_git("rev-parse", "--show-toplevel") or fallback_root or directory
        )

    def run_git(self, *args: str) -> str | None:
        """Returns git's stripped stdout, or None if it is empty or git fails or is missing."""
        try:
            process = subprocess.run(
                ["git", *args], cwd=self._directory, capture_output=True, check=True
            )
        except (OSError, subprocess.CalledProcessError):
            return None
        return os.fsdecode(process.stdout).strip() or None

    def find_first_file(self, paths: list[str]) -> Path | None:
        """Returns the first existing file in `paths`, which are relative to the root."""
        return next(filter(Path.is_file, (self._root / path for path in paths)), None)

    def to_relative_path(self, path: str | Path) -> str:
        """Converts `path`, absolute or relative to pytest's rootdir, to a workspace path."""
        absolute = self._directory / path
        if absolute.drive != self._root.drive:
            return absolute.as_posix()
        return Path(os.path.relpath(absolute, self._root)).as_posix()
