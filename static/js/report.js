// `?print=1` lays out every row. The dialog opens once the maps and charts have had time to draw.

const DRAWING_MS = 800;
const address = new URL(location);

if (address.searchParams.has("print")) {
  address.searchParams.delete("print");
  addEventListener("afterprint", () => location.replace(address));
  addEventListener("load", () => setTimeout(print, DRAWING_MS));
}
