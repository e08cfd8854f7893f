// The full choice of methods, samplers and settings.
import { pageData } from "../dom.js";
import { start } from "./actions.js";

const methods = new Map(pageData("methods").map((method) => [method.name, method]));
const compare = document.getElementById("compare");

const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.type === "number" ? field.valueAsNumber : field.value);

/** The method's defaults, under the preset chosen in its form. */
function baseline(method, form) {
  const defaults = Object.fromEntries(method.settings.map((setting) => [setting.name, setting.default]));
  return { ...defaults, ...method.presets[form.elements.preset?.value] };
}

/** Only what differs from the baseline is sent, so that a model's name stays short. */
function recipeOf(row) {
  const method = methods.get(row.dataset.method);
  const form = row.querySelector("form");
  if (!form) return { method: method.name };
  const { preset, sampler } = form.elements;
  const changed = Object.entries(baseline(method, form))
    .map(([name, value]) => [name, valueOf(form.elements[name]), value])
    .filter(([, given, value]) => given !== value);
  const settings = { ...(preset?.value && { preset: preset.value }), ...Object.fromEntries(changed) };
  return { method: method.name, sampler: sampler?.value, settings };
}

for (const row of document.querySelectorAll("[data-method]")) {
  const form = row.querySelector("form");
  row.querySelector("[data-train]")?.addEventListener("click", () => start("models", recipeOf(row), compare.dataset.models));
  form?.addEventListener("submit", (event) => event.preventDefault());
  form?.elements.preset?.addEventListener("change", () => {
    for (const [name, value] of Object.entries(baseline(methods.get(row.dataset.method), form))) {
      form.elements[name][typeof value === "boolean" ? "checked" : "value"] = value;
    }
  });
}

compare.addEventListener("submit", (event) => {
  event.preventDefault();
  const recipes = [...document.querySelectorAll("[data-compare]:checked")].map((box) => recipeOf(box.closest("tr")));
  start("evaluations", { recipes, split: compare.elements.split.value }, compare.dataset.next);
});
