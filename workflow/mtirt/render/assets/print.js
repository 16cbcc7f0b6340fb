// Paper cannot unfold or scroll: open what is folded, and shrink the tables that are too wide.

const PAPER_WIDTH = 660; // pixels: a little less than A4 within the margins of print.css
const USUAL_ZOOM = 0.8;

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const details of closed) details.open = true;
  const close = () => closed.forEach((details) => (details.open = false));
  addEventListener("afterprint", close, { once: true });

  for (const table of document.querySelectorAll("table")) {
    table.classList.add("measured");
    table.style.setProperty("--paper-zoom", Math.min(USUAL_ZOOM, PAPER_WIDTH / table.offsetWidth));
    table.classList.remove("measured");
  }
});
