"""The results folder: whole files or none, one run at a time, and nothing touched that is not ours."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kithlab.errors import KithlabError

_WORK_NOTE = "kithlab's cache. It is safe to delete; keep nothing of your own here.\n"
_ENDS = 4 * 2**20


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:20]


def _fingerprint(path: Path) -> str:
    """The size and both ends: all of a small file, and enough to tell that a large one was replaced."""
    if path.is_dir():
        return "folder"
    size = path.stat().st_size
    with path.open("rb") as file:
        digest = hashlib.sha256(file.read(_ENDS))
        file.seek(max(size - _ENDS, file.tell()))
        digest.update(file.read())
    return f"{size}:{digest.hexdigest()}"


class Store:
    def __init__(self, root: Path) -> None:
        self.root, self.state = root, root / ".kithlab"

    def lock(self) -> None:
        """The system frees it when this process ends, however it ends."""
        self.state.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.state / "run.lock", timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise KithlabError(f"another run is using {self.root}; wait for it, or choose other results") from None

    def unlock(self) -> None:
        self._lock.release()

    def spec_file(self, name: str) -> Path:
        return self.state / "jobs" / f"{name}.json"

    def job_name(self, spec_file: Path) -> str:
        return spec_file.relative_to(self.state / "jobs").as_posix().removesuffix(".json")

    def keep(self, path: Path, text: str) -> None:
        """Write a small file whole, unless it is there already."""
        if path.is_file() and path.read_text(encoding="utf-8") == text:
            return
        for folder in path.parent, self.state:
            folder.mkdir(parents=True, exist_ok=True)
        draft = self.state / f"draft-{uuid.uuid4().hex}"
        try:
            draft.write_text(text, encoding="utf-8")
            shutil.move(draft, path)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def staging(self, job: str) -> Iterator[Path]:
        """An empty folder for one job's outputs. Waits for a twin that a killed run left running."""
        folder = self.state / "staging" / short_hash(job)
        with FileLock(folder.with_suffix(".lock")):
            try:
                shutil.rmtree(folder, ignore_errors=True)
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def _receipt(self, relative: str) -> Path:
        return self.state / "written" / short_hash(relative)

    def publish(self, staged: Path, relative: str, spec: str) -> None:
        target = self.root / relative
        self.refuse_foreign([relative])
        self._remove(target, staged.with_name("replaced"))
        self.keep(self._receipt(relative), json.dumps([relative, _fingerprint(staged), short_hash(spec)]))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged, target)

    def _remove(self, target: Path, aside: Path) -> None:
        """A folder is moved aside first, so that half of one is never taken for the whole."""
        if target.is_dir():
            shutil.rmtree(aside, ignore_errors=True)
            shutil.rmtree(shutil.move(target, aside))
        else:
            target.unlink(missing_ok=True)

    def wrote(self, relative: str) -> bool:
        receipt, path = self._receipt(relative), self.root / relative
        if path.is_symlink() or not (receipt.exists() and path.exists()):
            return False
        return bool(json.loads(receipt.read_text())[1] == _fingerprint(path))

    def follows(self, relative: str, spec: str) -> bool:
        """Whether an output is there, and was made from this spec."""
        receipt = self._receipt(relative)
        return (
            (self.root / relative).exists()
            and receipt.exists()
            and json.loads(receipt.read_text())[2] == short_hash(spec)
        )

    def refuse_foreign(self, outputs: Iterable[str]) -> None:
        for relative in outputs:
            if os.path.lexists(self.root / relative) and not self.wrote(relative):
                raise KithlabError(
                    f"{self.root / relative} is in the way: kithlab did not write it, or it was edited since. "
                    "Move it, or choose another results folder"
                )

    def claim_work(self, study: str) -> None:
        note = self.root / study / "work" / "README.txt"
        if not (note.is_file() and note.read_bytes() == _WORK_NOTE.encode()):
            ours = self.state / "jobs" / study
            if note.exists() or (note.parent.exists() and any(note.parent.iterdir()) and not ours.exists()):
                raise KithlabError(
                    f"{note.parent} is in the way: kithlab did not make it. Choose another results folder"
                )
            self.keep(note, _WORK_NOTE)

    def remove_leftovers(self, studies: Iterable[str], outputs: set[str]) -> None:
        """Remove what earlier configs of these studies wrote and this one does not."""
        prefixes = tuple(f"{study}/" for study in studies)
        for receipt in self.state.glob("written/*"):
            relative = json.loads(receipt.read_text())[0]
            if relative.startswith(prefixes) and relative not in outputs:
                if self.wrote(relative):
                    self._remove(self.root / relative, self.state / "removed")
                receipt.unlink()
