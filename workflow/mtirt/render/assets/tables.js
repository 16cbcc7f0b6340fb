// Search, sorting and paging. The data is by column: `texts` to show, and `ranks` to sort by.

const MOST_PRINTED_ROWS = 500;
const counted = (number) => number.toLocaleString("en-GB");
// Lower case gives a sigma two forms, by its place in the word.
const folded = (text) => text.normalize("NFC").toLowerCase().replaceAll("ς", "σ");

class SearchableTable {
  constructor(figure) {
    Object.assign(this, JSON.parse(figure.querySelector("script").textContent));
    this.highlighted = new Set(this.highlighted);
    this.body = figure.querySelector("tbody");
    this.blankRow = this.body.rows[0].cloneNode(true);
    this.headings = [...figure.querySelectorAll(".titles th")];
    this.textColumns = this.texts.filter((_, column) => !this.headings[column].matches(".number"));
    this.search = figure.querySelector("input");
    this.status = figure.querySelector("[role=status]");
    this.pager = figure.querySelector(".pager");
    this.ordered = [...this.texts[0].keys()];

    this.headings.forEach((heading, column) => {
      const button = document.createElement("button");
      button.type = "button";
      button.append(...heading.childNodes);
      button.addEventListener("click", () => this.sort(column));
      heading.append(button);
    });
    this.search.addEventListener("input", () => this.filter());
    for (const button of this.pager.children) {
      button.addEventListener("click", () => this.show(this.pageOf(button)));
    }
    this.pager.hidden = this.ordered.length <= this.rowsPerPage;
    const onScreen = this.rowsPerPage;
    addEventListener("beforeprint", () => this.repage(MOST_PRINTED_ROWS));
    addEventListener("afterprint", () => this.repage(onScreen));
    this.filter();
    figure.querySelector(".controls").hidden = false;
    figure.querySelector(".without-script").remove();
  }

  // Ascending, then descending, then back to the report's own order.
  sort(column) {
    const before = this.headings[column].getAttribute("aria-sort");
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.ordered = [...this.texts[0].keys()];
    if (before !== "descending") {
      const ranks = this.ranks[column];
      const sign = before ? -1 : 1;
      // A missing cell has rank 0, and comes last in either direction.
      this.ordered.sort((a, b) => !ranks[a] - !ranks[b] || sign * (ranks[a] - ranks[b]));
      this.headings[column].setAttribute("aria-sort", before ? "descending" : "ascending");
    }
    this.filter();
  }

  filter() {
    const query = folded(this.search.value.trim() || this.search.value);
    this.matches = this.ordered;
    if (query) {
      // A search box holds no line break, so no match runs from one cell into the next.
      this.lines ??= this.texts[0].map((_, row) => folded(this.cells(row).join("\n")));
      this.matches = this.ordered.filter((row) => this.lines[row].includes(query));
      // The id 12 would otherwise be lost among the numbers that contain 12.
      const named = (row) => this.textColumns.some((texts) => folded(texts[row].trim()) === query);
      this.matches = this.matches.filter(named).concat(this.matches.filter((row) => !named(row)));
    }
    this.show(0);
  }

  repage(rows) {
    this.rowsPerPage = rows;
    this.show(0);
  }

  cells(row) {
    return this.texts.map((column) => column[row]);
  }

  pageOf(button) {
    const last = Math.max(Math.ceil(this.matches.length / this.rowsPerPage) - 1, 0);
    const [previous, next] = [Math.max(this.page - 1, 0), Math.min(this.page + 1, last)];
    return { first: 0, previous, next, last }[button.name];
  }

  show(page) {
    this.page = page;
    const start = page * this.rowsPerPage;
    const rows = this.matches.slice(start, start + this.rowsPerPage);
    this.body.replaceChildren(...rows.map((row) => this.drawn(row)));
    this.status.textContent = this.description(start + 1, start + rows.length);
    // A button that was really disabled would lose the keyboard's focus.
    for (const button of this.pager.children) {
      button.setAttribute("aria-disabled", this.pageOf(button) === page);
    }
  }

  drawn(row) {
    const line = this.blankRow.cloneNode(true);
    line.classList.toggle("highlighted", this.highlighted.has(row));
    this.cells(row).forEach((text, column) => (line.cells[column].textContent = text));
    return line;
  }

  description(from, to) {
    const [found, all] = [this.matches.length, this.ordered.length];
    const total = `${counted(all)} ${all === 1 ? "row" : "rows"}`;
    const verb = found === 1 ? "matches" : "match";
    const count = this.search.value ? `${counted(found)} of ${total} ${verb}` : total;
    return found > this.rowsPerPage ? `${count}; showing ${counted(from)}–${counted(to)}` : count;
  }
}

for (const figure of document.querySelectorAll(".searchable")) new SearchableTable(figure);

// The browser counts what lies under the pinned column as being in view.
for (const box of document.querySelectorAll(".scroller")) {
  box.addEventListener("focusin", ({ target }) => {
    const pinned = box.querySelector(".titles th");
    if (target === box || pinned.contains(target)) return;
    const hidden = pinned.getBoundingClientRect().right - target.getBoundingClientRect().left;
    if (hidden > 0) box.scrollLeft -= hidden;
  });
}
