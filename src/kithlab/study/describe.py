"""What was understood of a file, for the terminal."""

from typing import Any

from kithlab.study.plan import Plan


def describe(plan: Plan, about: dict[str, Any]) -> str:
    study = plan.main
    columns = ", ".join(f"{role} = {found}" for role, found in about["columns"].items())
    if "ratings" in about:
        size = f"{about['ratings']:,} ratings from {about['scale']['low']:g} to {about['scale']['high']:g}"
    elif about["bipartite"]:
        size = f"{about['links']:,} {'pairs of a user and an item' if study.protocol.task == 'items' else 'links'}"
    else:
        size = f"{about['links']:,} {'directed' if about['directed'] else 'undirected'} links"
    sides = {"sources": "users", "targets": "items"} if about["bipartite"] else {"nodes": "nodes"}
    nodes = " and ".join(f"{about[side]:,} {name}" for side, name in sides.items())
    held = f", {plan.split.test:g} a user for the test" if plan.split.counted else ""
    count = len(study.entries)
    lines = [
        f"{study.name} ({study.protocol.task}): {about['rows_read']:,} rows of {' and '.join(about['files'])}",
        f"columns: {columns}",
        f"{size}; {nodes}",
        *(f"{side}: {words}" for side, words in about.get("tables", {}).items()),
        *([f"times: {' to '.join(about['times'])}"] if "times" in about else []),
        *(f"{kind}: {count:,} {reason}" for kind in ("dropped", "changed") for reason, count in about[kind].items()),
        f"split: {plan.split.method}{held}; {count} algorithm{'s' * (count > 1)}, chosen by {study.protocol.select[0]}",
        *["No link runs both ways. If they have no direction, say --undirected (data.directed: false)."]
        * about.get("one_way", 0),
        *study.notes,
    ]
    return "\n  ".join(lines)
