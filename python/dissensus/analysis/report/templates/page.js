// The page is whole without this script, which adds sorting, filtering and the timeline's cursor.
"use strict";
document.documentElement.classList.add("js");

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const turnOf = (id) => +id.split("-")[1]; // "s7-12" is turn 12 of session 7.
const commas = (number) => number.toLocaleString("en");

function sortBy(button) {
  const heading = button.parentElement;
  const reversed = { ascending: "descending", descending: "ascending" };
  const order = reversed[heading.ariaSort] ?? button.dataset.first ?? "ascending";
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = order;

  const body = one("#sessions tbody");
  const sign = order === "ascending" ? 1 : -1;
  const byText = "text" in button.dataset;
  const compare = byText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: byText ? cell.textContent.trim() : cell.dataset.key };
  });
  // A missing value is not a low one: it goes last in either order.
  keyed.sort((a, b) => (a.key && b.key ? sign * compare(a.key, b.key) : !a.key - !b.key));
  body.append(...keyed.map(({ row }) => row));
  one(".scroller").scrollTop = 0;
  markOpenRow();
}

function filter() {
  const finding = one("[name=finding]:checked").value;
  const words = one("[type=search]").value.toLowerCase().split(/\s+/);
  const rows = all("#sessions tbody tr");
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    const found = !finding || row.dataset.findings.split(" ").includes(finding);
    row.hidden = !(found && words.every((word) => text.includes(word)));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  one("#matches").textContent =
    shown < rows.length ? `Showing ${commas(shown)} of the ${commas(rows.length)} listed.` : "";
  markOpenRow();
}

// The link `move` rows away from the open session's, in the table as it is sorted and filtered.
function neighbour(move) {
  const links = all("#sessions tbody tr:not([hidden]) a");
  return links[links.findIndex((link) => link.ariaCurrent) + move];
}

function markOpenRow() {
  const session = one(".session.open");
  if (!session) return;
  for (const link of all("#sessions tbody a")) {
    link.ariaCurrent = link.hash === `#${session.id}` ? "true" : null;
  }
  for (const button of all("[data-move]", session)) button.disabled = !neighbour(+button.dataset.move);
}

// The address says which session is open, so that Back works and a turn can be linked to.
function followAddress() {
  const target = document.getElementById(location.hash.slice(1));
  const wasOpen = one(".session.open");
  const session = target?.closest(".session") ?? wasOpen ?? one(".session");
  if (!session) return;
  wasOpen?.classList.remove("open");
  session.classList.add("open");
  markOpenRow();

  const timeline = one(".timeline", session);
  if (target?.matches("li")) point(timeline, turnOf(target.id));
  else if (session !== wasOpen) point(timeline, +timeline.dataset.start);
  target?.scrollIntoView();
  const link = target?.id === "sessions" && one("tr:not([hidden]) [aria-current]", target);
  (link || target)?.focus({ preventScroll: !link });
}

function point(timeline, wanted) {
  const turns = +timeline.dataset.turns;
  const step = +timeline.dataset.step;
  const turn = Math.max(0, Math.min(turns - 1, wanted));
  const column = Math.floor(turn / step);
  const x = `${(100 * (column + 0.5)) / Math.ceil(turns / step)}%`;
  for (const end of ["x1", "x2"]) one(".cursor", timeline).setAttribute(end, x);
  one(".axis .reading", timeline).textContent = `turn ${turn}`;
  const spoken = all("[data-readings]", timeline).map((lane) => {
    const reading = lane.dataset.readings.split(",")[column];
    one(".reading", lane).textContent = reading || "–";
    return `${one("b", lane).textContent} ${reading || "none"}`;
  });
  one(".overlay", timeline).ariaValueNow = turn;
  one(".overlay", timeline).ariaValueText = [`Turn ${turn}`, ...spoken].join(", ");
}

function wireTimeline(overlay) {
  const timeline = overlay.closest(".timeline");
  const turns = +timeline.dataset.turns;
  const step = +timeline.dataset.step;
  const followPointer = (event) => {
    const { left, width } = overlay.getBoundingClientRect();
    point(timeline, step * Math.floor(((event.clientX - left) / width) * Math.ceil(turns / step)));
  };
  const openNearestTurn = () => {
    const distance = (line) => Math.abs(turnOf(line.id) - overlay.ariaValueNow);
    const lines = all("li[id]", timeline.parentElement);
    go(`#${lines.reduce((a, b) => (distance(b) < distance(a) ? b : a)).id}`);
  };
  overlay.addEventListener("pointermove", followPointer);
  overlay.addEventListener("click", (event) => {
    followPointer(event);
    openNearestTurn();
  });
  overlay.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -step, ArrowRight: step, Home: -turns, End: turns }[event.key];
    if (event.key === "Enter") openNearestTurn();
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    point(timeline, +overlay.ariaValueNow + move);
  });
}

function go(hash) {
  if (location.hash === hash) followAddress();
  else location.hash = hash;
}

function unfold(button) {
  const folded = button.previousElementSibling.classList.toggle("folded");
  button.ariaExpanded = !folded;
  button.textContent = folded ? "Show more" : "Show less";
  if (folded) button.scrollIntoView({ block: "nearest" });
}

addEventListener("click", ({ target }) => {
  if (target.matches("#sessions thead button")) sortBy(target);
  if (target.matches("[data-move]")) go(neighbour(+target.dataset.move).hash);
  if (target.matches(".unfold")) unfold(target);
});
addEventListener("pointermove", ({ target }) => {
  const line = target.closest?.("li[id]");
  if (line) point(one(".session.open .timeline"), turnOf(line.id));
});
addEventListener("input", filter);
addEventListener("hashchange", followAddress);
addEventListener("DOMContentLoaded", () => {
  all(".overlay").forEach(wireTimeline);
  followAddress();
});
