import { keepFresh } from "./fresh.js";
import { formatTime } from "./time.js";

keepFresh(() => {
  for (const line of document.querySelectorAll(".board-due")) {
    line.textContent = line.dataset.due ? `Due by ${formatTime(Number(line.dataset.due))}` : "Needs no visit";
  }
});
