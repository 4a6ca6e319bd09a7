// Tick diagnoses; see the risk, and the terms that make it.
const ticked = tag("div", { class: "rb-columns rb-ticks" }), sliders = tag("div", { class: "rb-columns" });
const readings = tag("div", { class: "rb-readouts" }), fired = tag("div");
root.append(ticked, sliders, readings, fired);

const ranges = {};
// For each input, a function that reads its control.
const values = data.inputs.map(({ name, label, stops, slider: leader }) => {
  if (!stops) {
    const box = tag("input", { type: "checkbox", name });
    ticked.append(tag("label", {}, box, label));
    return () => Number(box.checked);
  }
  if (leader !== name) return () => stops[ranges[leader].value];
  const slider = (ranges[name] = tag("input", { type: "range", name, min: 0, max: stops.length - 1, value: (stops.length - 1) / 2 }));
  const shown = tag("strong");
  sliders.append(tag("label", {}, `${label}: `, shown, slider));
  return () => {
    shown.textContent = short(stops[slider.value]);
    return stops[slider.value];
  };
});

function draw() {
  const now = values.map((read) => read());
  const product = (factors) => factors.reduce((all, [i, absent]) => all * (absent ? 1 - now[i] : now[i]), 1);
  const terms = data.terms
    .map(({ name, coefficient, factors }) => ({ name, adds: coefficient * product(factors) }))
    .filter((term) => term.adds !== 0)
    .sort((a, b) => b.adds - a.adds);
  const logOdds = terms.reduce((sum, term) => sum + term.adds, data.intercept);
  readings.replaceChildren(...readouts(
    ["risk", "Risk", percent(sigmoid(logOdds))],
    ["log-odds", "Log odds", logOdds.toFixed(2)],
    ["terms", "Terms that fire", `${terms.length} of ${data.terms.length}`],
  ));
  fired.replaceChildren(...[...terms, { name: "(intercept)", adds: data.intercept }].map(({ name, adds }) => {
    const bar = `height:.7em;width:${Math.min(100, 30 * Math.abs(adds))}%;background:${adds > 0 ? RED : BLUE}`;
    const signed = (adds > 0 ? "+" : "") + adds.toFixed(2);
    return tag("div", { class: "rb-term" }, tag("span", {}, name), tag("span", {}, signed), tag("span", { style: bar }));
  }));
}
