// Printing. `?print=1` lays out every row at about the paper's width, and opens the dialog once all is drawn.

const PAPER_PX = 680; // A4 less its margins; Letter is a little wider
const address = new URL(location);
const drawings = () => document.querySelectorAll(".floor-map, .chart");

// Maps and charts cannot redraw while the page is being printed, so they keep their size and are scaled.
addEventListener("beforeprint", () => {
  for (const drawing of drawings()) {
    const { offsetWidth: width, offsetHeight: height } = drawing;
    drawing.style.cssText += `--drawn-width: ${width}px; --drawn-height: ${height}px; --to-paper: ${Math.min(PAPER_PX / width, 1)}`;
  }
});

/** A script that draws awaits its drawing, so importing it again waits for that. */
async function drawn() {
  const scripts = [...document.querySelectorAll("script[type=module]")];
  await Promise.allSettled(scripts.map(({ src }) => import(src)));
  await Promise.allSettled([document.fonts.ready, ...[...document.images].map((image) => image.decode())]);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}

if (address.searchParams.has("print")) {
  address.searchParams.delete("print");
  addEventListener("afterprint", () => location.replace(address));
  addEventListener("load", () => drawn().then(() => print()));
}
