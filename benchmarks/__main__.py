"""Run benchmarks and write their tables into docs/benchmarks.md."""

import argparse
import os
import re
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
SECTIONS = {
    "contacts": "contact_peers:table",
    "ratings": "rating_peers:table",
    "requests": "serving:table",
    "ranklearn": "ranklearn:table",
    "runs": "runs:budgets",
    "algorithms": "algorithms:table",
    "memory": "runs:memory",
    "accuracy": "accuracy:table",
    "published": "published:table",
    "winners": "winners:table",
    "verdicts": "verdicts:table",
    "kills": "kills:table",
    "scale-contacts": "scale:contacts",
    "scale-links": "scale:links",
    "scale-ratings": "scale:ratings",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; default: the first two")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in parser.parse_args().sections or ["contacts", "ratings"]:
        module, function = SECTIONS[name].split(":")
        lines = []
        for row in getattr(import_module(f"benchmarks.{module}"), function)():
            lines += [f"| {' | '.join(row)} |"] + ["|" + " --- |" * len(row)] * (not lines)
            print(" | ".join(row), flush=True)
        before, rest = PAGE.read_text(encoding="utf-8").split(f"<!-- {name} -->\n")
        rest = re.sub(r"\A(\|.*\n)*", "", rest)
        PAGE.write_text(f"{before}<!-- {name} -->\n" + "\n".join(lines) + f"\n{rest}", encoding="utf-8")


main()
