// Keeps the page's `#fresh` part up to date, and shows `#stale` whenever it cannot.

async function fetchPart(seconds) {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(seconds * 2000) });
  return new DOMParser().parseFromString(await response.text(), "text/html").getElementById("fresh");
}

export function keepFresh(drawn) {
  const seconds = Number(document.getElementById("fresh").dataset.everyS);
  async function renew() {
    const part = await fetchPart(seconds).catch(() => null);
    document.getElementById("stale").hidden = Boolean(part);
    if (part) {
      const [old, focused] = [document.getElementById("fresh"), document.activeElement];
      const href = old.contains(focused) && focused.href;
      old.replaceWith(part);
      [...part.querySelectorAll("a")].find((link) => link.href === href)?.focus({ preventScroll: true });
      drawn();
    }
    setTimeout(renew, seconds * 1000);
  }
  drawn();
  setTimeout(renew, seconds * 1000);
}
