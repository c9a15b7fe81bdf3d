"""How far the winner, which is chosen without the test, falls behind the best method on it."""

from statistics import fmean

from benchmarks.accuracy import board_of
from benchmarks.datasets import real


def table():
    yield "data", "test share", "winner", "its precision@10", "best on test", "behind by"
    networks = {
        "company-mail": real("company-mail/out.radoslaw_email.gz"),
        "CollegeMsg": {"name": "collegemsg"},
        "bitcoin-alpha": real("bitcoin-alpha/out.soc-sign-bitcoinalpha.gz"),
        "mathoverflow": real("mathoverflow/sx-mathoverflow.txt.gz"),
    }
    gaps = []
    for name, data in networks.items():
        for share in 0.3, 0.2, 0.1:
            study = {"task": "contacts", "data": data, "split": {"test": share}, "auc": False}
            figures = board_of(f"{name}-{share}", study)["precision@10"]
            gaps.append(1 - figures.iloc[0] / figures.max())
            winner, best = f"`{figures.index[0]}`", f"`{figures.idxmax()}`"
            yield name, str(share), winner, f"{figures.iloc[0]:.4f}", best, f"{100 * gaps[-1]:.1f} %"
    yield "mean", "", "", "", "", f"{100 * fmean(gaps):.1f} %"
