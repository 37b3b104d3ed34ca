// Sorts, searches and pages the tables whose rows are all in the page.
"use strict";

const ROWS_OF_A_PAGE = 10;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class List {
  constructor(box) {
    this.table = box.querySelector("table");
    this.rows = [...this.table.tBodies[0].rows];
    this.words = [];
    this.page = 0;
    if (this.rows.length > 1) [...this.table.tHead.rows[0].cells].forEach((heading) => this.makeSortable(heading));
    if (this.rows.length > ROWS_OF_A_PAGE) this.addTools();
    this.show();
  }

  makeSortable(heading) {
    heading.replaceChildren(element("button", { type: "button", onclick: () => this.sortBy(heading) }, heading.textContent));
  }

  addTools() {
    const search = element("input", { type: "search", placeholder: "Search", ariaLabel: `Search ${this.table.caption.textContent}` });
    search.oninput = () => {
      this.words = search.value.toLowerCase().split(/\s+/);
      this.turnTo(0);
    };
    this.previous = element("button", { type: "button", onclick: () => this.turnTo(this.page - 1) }, "Previous");
    this.next = element("button", { type: "button", onclick: () => this.turnTo(this.page + 1) }, "Next");
    this.where = element("output", { className: "soft" });
    this.table.caption.append(element("div", { className: "tools" }, search, this.previous, this.next, this.where));
  }

  // Figures start with the largest, and words with the first.
  sortBy(heading) {
    const isFigure = heading.classList.contains("figure");
    const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isFigure;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = descends ? "descending" : "ascending";
    const cellOf = (row) => row.cells[heading.cellIndex];
    const figureOf = (row) => Number(cellOf(row).dataset.order ?? -Number.MAX_VALUE);
    const words = new Intl.Collator("en", { numeric: true });
    const order = (a, b) => (isFigure ? figureOf(a) - figureOf(b) : words.compare(cellOf(a).textContent, cellOf(b).textContent));
    this.rows.sort((a, b) => (descends ? order(b, a) : order(a, b)));
    this.turnTo(0);
  }

  turnTo(page) {
    this.page = page;
    this.show();
  }

  show() {
    const matching = this.rows.filter((row) => this.words.every((word) => row.textContent.toLowerCase().includes(word)));
    const first = this.page * ROWS_OF_A_PAGE;
    const shown = matching.slice(first, first + ROWS_OF_A_PAGE);
    this.table.tBodies[0].replaceChildren(...shown);
    if (!this.where) return;
    const hadFocus = document.activeElement;
    this.previous.disabled = first === 0;
    this.next.disabled = first + shown.length >= matching.length;
    if (hadFocus.disabled) (hadFocus === this.next ? this.previous : this.next).focus();
    this.where.value = shown.length ? `${first + 1} to ${first + shown.length} of ${matching.length.toLocaleString("en")}` : "No row matches";
  }
}

function makeLists(within) {
  for (const box of within.querySelectorAll(".list[data-whole]")) new List(box);
}
