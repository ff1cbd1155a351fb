// A table that is too wide for the screen shows each row as a short record, with each value after its heading.
// Left to scroll, it would cut a number such as 6755 down to "675", and a phone shows no scroll bar to say so.

function labelCells(table) {
  // Columns are matched by position on the screen, since pandas' headings can span both rows and columns.
  const headings = [...table.querySelectorAll("thead th")].map((th) => [th.textContent, th.getBoundingClientRect()]);
  for (const cell of table.querySelectorAll("tbody :is(th, td)")) {
    const { left, width } = cell.getBoundingClientRect();
    const above = headings.filter(([, box]) => box.left < left + width / 2 && left + width / 2 < box.right);
    // Above a row's own heading, pandas also writes the name of the axis of columns.
    const texts = above.map(([text]) => text.trim()).filter(Boolean);
    cell.dataset.label = cell.textContent.trim() && texts.slice(cell.matches("th") ? -1 : 0).join(" ");
  }
}

function fit(table, frame) {
  table.classList.remove("stacked");
  if (frame.scrollWidth <= frame.clientWidth) return;
  labelCells(table);
  table.classList.add("stacked");
}

function keepFitted(table) {
  let frame = table.parentElement;
  while (getComputedStyle(frame).overflowX === "visible" && frame.parentElement) frame = frame.parentElement;
  fit(table, frame);
  let fitted = frame.clientWidth;
  // The width changes when the phone is turned, or a folded part is opened.
  new ResizeObserver(() => {
    if (frame.clientWidth === fitted) return;
    fitted = frame.clientWidth;
    requestAnimationFrame(() => fit(table, frame));
  }).observe(frame);
}

// A table with no headings is a listing of code, which keeps its shape and scrolls.
document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("article table:has(> thead)").forEach(keepFitted);
});

// The browser set out for a link's target before the tables above it grew. Back and Reload keep their own place.
addEventListener("load", () => {
  if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
  document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
});
