"""Kill a run at random moments, run the same command again, and compare with an undisturbed run."""

import os
import random
import shutil
import signal
import subprocess
import time

from benchmarks.measuring import BIN, run_command, run_study, workplace
from tests.samples import contacts
from tests.studies import assert_same_tables

STUDY = {"task": "contacts", "data": "log.csv", "algorithms": {"popularity": {}, "user_knn": {}, "stacked": {}}}
KINDS = {
    "`kill -9` of the command alone": (os.kill, signal.SIGKILL, 8),
    "`kill -9` of it and its jobs": (os.killpg, signal.SIGKILL, 8),
    "Ctrl-C": (os.killpg, signal.SIGINT, 4),
}


def table():
    yield "interruption", "trials", "same tables, recommendations and figures"
    chance = random.Random(0)
    with workplace("kills") as folder:
        contacts().to_csv(folder / "log.csv", index=False)
        duration, _ = run_study(folder, STUDY, "--results", "undisturbed")
        for name, (send, stop, trials) in KINDS.items():
            done = 0
            while done < trials:
                shutil.rmtree(folder / "results", ignore_errors=True)
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                run = subprocess.Popen(
                    [BIN / "kithlab", "run", "config.json"], cwd=folder, start_new_session=True, **quiet
                )
                time.sleep(chance.uniform(0, duration))
                if run.poll() is not None:
                    continue
                send(run.pid, stop)
                run.wait()
                if done % 2:
                    shutil.rmtree(folder / ".snakemake", ignore_errors=True)
                run_command("kithlab", "run", "config.json", cwd=folder)
                assert_same_tables(folder / "results", folder / "undisturbed")
                for path in (folder / "undisturbed").glob("study/**/*.png"):
                    assert (
                        path.read_bytes()
                        == (folder / "results" / path.relative_to(folder / "undisturbed")).read_bytes()
                    )
                done += 1
            yield name, str(trials), "all"
