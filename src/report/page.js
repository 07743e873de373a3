// Searching and sorting the table of skills. The page reads whole without it.

/**
 * @param {HTMLTableElement} table
 * @param {HTMLInputElement} search
 * @param {HTMLOutputElement} tally
 */
function addSearchAndSort(table, search, tally) {
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });

  search.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = (row.textContent ?? "").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    tally.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  });

  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      headers.forEach((other) => (other.ariaSort = null));
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      /** @param {HTMLTableRowElement} row */
      const text = (row) => row.cells[column].firstChild?.textContent ?? "";
      // Empty cells go last either way.
      rows.sort((a, b) => Number(!text(a)) - Number(!text(b)) || sign * collator.compare(text(a), text(b)));
      table.tBodies[0].replaceChildren(...rows);
    });
  });
}

for (const section of document.querySelectorAll(".skills")) {
  const table = section.querySelector("table");
  const search = section.querySelector("input");
  const tally = section.querySelector("output");
  if (table && search && tally) addSearchAndSort(table, search, tally);
}
