// Choose a patient; see the risk against the exposure, with BOT and POT.
const { patients, exposure, range } = data;
const choice = menu("patient", patients.map((patient, i) => `Patient ${i + 1}: ${patient.name}`));
const level = tag("input", { type: "range", name: "exposure", min: range[0], max: range[1], step: (range[1] - range[0]) / 20 });
const [charts, readings, about] = ["rb-columns", "rb-readouts", "rb-fine"].map((name) => tag("div", { class: name }));
level.value = (range[0] + range[1]) / 2;
choice.value = Math.floor(patients.length / 2);
root.append(tag("label", {}, "Choose here, or click a dot: ", choice), charts, tag("label", {}, exposure, level), readings, about);

const riskOf = (line, at) => sigmoid(line.log_bot + line.log_pot * (at - line.baseline));

function map(chosen) {
  const spread = (name) => padded(extent(patients.map((patient) => patient[name])));
  const { svg, x, y } = axes(spread("log_bot"), spread("log_pot"), "log BOT", "log POT");
  patients.forEach((patient, i) => {
    const look = patient === chosen ? { r: 7, fill: ORANGE } : { r: 5, fill: BLUE, opacity: 0.55 };
    const dot = mark("circle", { cx: x(patient.log_bot), cy: y(patient.log_pot), cursor: "pointer", ...look });
    dot.onclick = () => { choice.value = i; draw(); };
    svg.append(dot);
  });
  return svg;
}

function curves(chosen, at) {
  const title = chosen.truth ? "Risk (dashed: the truth)" : "Risk";
  const { svg, x, y } = axes(range, [0, 1], exposure, title, (risk) => `${short(100 * risk)}%`);
  const grid = Array.from({ length: 41 }, (_, i) => range[0] + (i / 40) * (range[1] - range[0]));
  const curve = (line, look) =>
    mark("polyline", { points: grid.map((v) => `${x(v)},${y(riskOf(line, v))}`).join(" "), fill: "none", ...look });
  svg.append(...patients.map((patient) => curve(patient, { stroke: GREY, opacity: 0.18 })));
  if (chosen.truth) svg.append(curve(chosen.truth, { stroke: "currentColor", "stroke-dasharray": "4 3" }));
  svg.append(
    curve(chosen, { stroke: ORANGE, "stroke-width": 2.5 }),
    mark("circle", { cx: x(at), cy: y(riskOf(chosen, at)), r: 5, fill: ORANGE }),
  );
  return svg;
}

function draw() {
  const chosen = patients[choice.value], at = Number(level.value);
  charts.replaceChildren(map(chosen), curves(chosen, at));
  readings.replaceChildren(...readouts(
    ["risk", `Risk at ${short(at)}`, percent(riskOf(chosen, at))],
    ["bot", `BOT: odds at ${short(chosen.baseline)}`, short(Math.exp(chosen.log_bot))],
    ["pot", "POT: odds ratio per point", Math.exp(chosen.log_pot).toFixed(3)],
  ));
  about.textContent = chosen.about;
}
