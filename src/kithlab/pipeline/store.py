"""The results folder: whole files or none, one run at a time, and nothing touched that is not ours.

A job's output is a folder in `work/`, named by the key of all that it depends on. The files that users open are
not outputs to Snakemake, which would delete them unseen. Each has a receipt: an empty file, named by its content.
"""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kithlab.base.files import file_hash, short_hash, write_whole
from kithlab.errors import KithlabError

_WORK_NOTE = b"kithlab's cache. It is safe to delete; keep nothing of your own here.\n"
_MANIFEST = "manifest.json"


def _listed(inputs: dict[str, Any]) -> dict[str, list[str]]:
    return {name: [paths] if isinstance(paths, str) else paths for name, paths in inputs.items()}


def job_key(job: str, inputs: dict[str, Any]) -> str:
    """Of a job's settings and its inputs' keys. The data counts by its content, however it was asked for."""
    keys = {name: [Path(path).parts[-2:] for path in paths] for name, paths in _listed(inputs).items()}
    content = {"data": Path(inputs["data"], "digest").read_text()} if "data" in inputs else {}
    return short_hash(job + json.dumps(keys | content))


def _manifest(folder: Path) -> Any:
    return json.loads((folder / _MANIFEST).read_bytes())


def _stamps(inputs: dict[str, Any]) -> dict[str, list[str]]:
    """Which run made each input, as a second one may give another output. The key has the data's content."""
    made = {name: paths for name, paths in _listed(inputs).items() if name != "data"}
    return {name: [_manifest(Path(path))["stamp"] for path in paths] for name, paths in made.items() if paths}


def _files_in(path: Path) -> list[Path]:
    return [each for each in (path, *path.rglob("*")) if each.is_file()]


class Store:
    def __init__(self, root: Path) -> None:
        self.root, self.state = root, root / ".kithlab"
        self.run_marker = self.state / "run"

    def lock(self) -> None:
        """The system frees it when this process ends, however it ends."""
        self._lock = FileLock(self.state / "run.lock", timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise KithlabError(f"another run is using {self.root}; wait for it, or choose other results") from None
        write_whole(self.run_marker, uuid.uuid4().bytes)
        self._take_over_older_receipts()

    def unlock(self) -> None:
        self._lock.release()

    def keep_config(self, config: dict[str, Any]) -> Path:
        text = json.dumps(config, ensure_ascii=False)
        return write_whole(self.state / "configs" / f"{short_hash(text)}.json", text.encode())

    def claim_work(self, study: str) -> None:
        note, claim = self.root / study / "work" / "README.txt", self.state / "jobs" / study
        if not (note.is_file() and note.read_bytes() == _WORK_NOTE):
            if any(note.parent.glob("*")) and not claim.exists():
                raise KithlabError(
                    f"{note.parent} is in the way: kithlab did not make it. Choose another results folder"
                )
            claim.mkdir(parents=True, exist_ok=True)
            write_whole(note, _WORK_NOTE)

    def _receipts(self, file: Path) -> Path:
        return self.state / "receipts" / short_hash(file.relative_to(self.root).as_posix())

    def wrote(self, file: Path) -> bool:
        receipts = self._receipts(file)
        return receipts.exists() and file.is_file() and not file.is_symlink() and (receipts / file_hash(file)).exists()

    def _sign(self, file: Path, content: Path) -> Path:
        (receipt := self._receipts(file) / file_hash(content)).parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()
        return receipt

    def _take_over_older_receipts(self) -> None:
        """Those of 0.2.0 hold the size of a file and a hash of its first and last 4 MiB."""
        for receipt in self.state.glob("written/*"):
            with suppress(OSError, ValueError):
                relative, fingerprint, _ = json.loads(receipt.read_text())
                with (file := self.root / relative).open("rb") as stream:
                    size, ends = file.stat().st_size, stream.read(2**22)
                    stream.seek(max(size - 2**22, stream.tell()))
                    if fingerprint == f"{size}:{sha256(ends + stream.read()).hexdigest()}":
                        self._sign(file, file)

    def refuse_foreign(self, file: Path) -> None:
        if os.path.lexists(file) and not self.wrote(file):
            raise KithlabError(
                f"{file} is in the way: kithlab did not write it, or it was edited since. "
                "Move it, or choose another results folder"
            )

    def refuse_to_replace_results_of_another(self, study: str, file: Path, directory: Path = Path()) -> None:
        """A study is named after its file, and many files are called ratings.csv."""
        try:
            earlier = Path(json.loads((self.root / study / "summary.json").read_bytes())["data"]["files"][0])
            # A frame's file is yet to be written.
            same = (directory / earlier).stat() and file.exists() and file.samefile(directory / earlier)
        except (OSError, ValueError, KeyError, TypeError):
            return
        if not same:
            raise KithlabError(f"{self.root / study} holds the results of {earlier}; give {file} its own --results")

    def results_in(self, folder: Path) -> list[Path]:
        """Those that a job published; none if it has not run."""
        return [self.root / name for name in _manifest(folder)["results"]] if folder.exists() else []

    def vouches_for(self, folder: Path, study: str | None, results: dict[str, str], inputs: dict[str, Any]) -> bool:
        """Whether a job is done. Its folder is removed if a file was cut short, a result deleted or an input remade."""
        if study:
            self.claim_work(study)
        done = False
        with suppress(OSError, ValueError):
            whole = all((folder / name).stat().st_size == size for name, size in _manifest(folder)["sizes"].items())
            current = _manifest(folder)["read"] == _stamps(inputs)
            done = whole and current and all(map(os.path.lexists, self.results_in(folder)))
        if not done:
            shutil.rmtree(folder, ignore_errors=True)
        for file in self.results_in(folder) or (self.root / name for name in results.values() if name[-1] != "/"):
            self.refuse_foreign(file)
        return done

    def remove(self, path: Path) -> None:
        """The results at or below a path, unless they are someone else's or were edited."""
        for file in filter(self.wrote, _files_in(path)):
            file.unlink()
            shutil.rmtree(self._receipts(file))

    @contextmanager
    def making(self, folder: Path, results: dict[str, str], **inputs: Any) -> Iterator[tuple[Path, dict[str, Path]]]:
        """Drafts of a job's folder and of its results. A result that ends in / is a folder of files."""
        home, draft = folder.parent, folder.parent / "draft"
        stamps = {"stamp": uuid.uuid4().hex, "read": _stamps(inputs)}
        # This waits for a twin that a killed run left running.
        with FileLock(self.state / "locks" / short_hash(home.relative_to(self.root).as_posix())):
            # Results are about to change, so no earlier output may go on vouching for them.
            for earlier in home.glob("*"):
                if earlier.name != f"{folder.name}.log":
                    shutil.rmtree(earlier) if earlier.is_dir() else earlier.unlink()
            drafts = {name: draft / "results" / relative for name, relative in results.items()}
            for name, path in drafts.items():
                (path if results[name].endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            (out := draft / "out").mkdir(parents=True)
            try:
                yield out, drafts
                made = {self.root / file.relative_to(draft / "results"): file for file in _files_in(draft / "results")}
                for file in made:
                    self.refuse_foreign(file)
                # A model's index names its other files, so it comes after them.
                for file in sorted(made, key=lambda each: each.suffix == ".json"):
                    self._publish(file, made[file])
                for file in (
                    file for path in results.values() for file in _files_in(self.root / path) if file not in made
                ):
                    self.remove(file)
                sizes = {file.name: file.stat().st_size for file in out.iterdir()}
                names = [file.relative_to(self.root).as_posix() for file in made]
                (out / _MANIFEST).write_text(json.dumps({"sizes": sizes, "results": names} | stamps))
                out.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def _publish(self, file: Path, content: Path) -> None:
        receipt = self._sign(file, content)
        self.refuse_foreign(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(content, file)
        for earlier in set(receipt.parent.iterdir()) - {receipt}:
            earlier.unlink()
