"use strict";

function sortKey(cell) {
  const value = cell.dataset.value;
  if (value === undefined) return cell.textContent;
  return value === "inf" ? Infinity : Number(value);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => sortKey(row.cells[heading.cellIndex]));
    if (typeof a === "string") return direction * a.localeCompare(b);
    // Empty cells go last either way.
    return Number.isNaN(a) - Number.isNaN(b) || direction * ((a > b) - (a < b));
  });
  body.append(...rows);
}

function fill(body, rows) {
  body.replaceChildren();
  for (const cells of rows) {
    const row = body.insertRow();
    for (const text of cells) row.insertCell().appendChild(document.createElement("bdi")).textContent = text;
  }
}

function setUpLookup(lookup) {
  const [data, search, users, body, absent] = ["script", "input", "select", "tbody", ".absent"].map((part) =>
    lookup.querySelector(part),
  );
  const lists = JSON.parse(data.textContent);
  const matches = (name) => name.toLowerCase().includes(search.value.trim().toLowerCase());

  function show() {
    const rows = lookup.classList.contains("overall")
      ? lists[0][1].filter((row) => row.slice(1, 3).some(matches))
      : (lists[users.value]?.[1] ?? []);
    fill(body, rows);
    absent.hidden = rows.length > 0;
  }

  function narrow() {
    const options = lists.map(([user], place) => new Option(user, place, false, user === search.value));
    users.replaceChildren(...options.filter((option) => matches(lists[option.value][0])));
    show();
  }

  search.addEventListener("input", narrow);
  users.addEventListener("change", show);
  narrow();
}

for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
document.querySelectorAll(".lookup").forEach(setUpLookup);
