// Choose a variable; see its impact on each patient, and the spread of its scores.
const choice = menu("variable", data.variables.map((variable) => variable.name));
const [readings, charts, about] = ["rb-readouts", "rb-columns", "rb-fine"].map((name) => tag("div", { class: name }));
root.append(tag("label", {}, "Variable: ", choice), readings, charts, about);

function scatter({ along, xs, impacts }) {
  const { svg, x, y } = axes(padded(extent(xs)), padded(extent([0, ...impacts])), along, "Impact (log odds)");
  svg.append(
    mark("line", { x1: x(Math.min(...xs)), x2: x(Math.max(...xs)), y1: y(0), y2: y(0), stroke: "currentColor" }),
    ...xs.map((v, i) => mark("circle", { cx: x(v), cy: y(impacts[i]), r: 2.4, fill: BLUE, opacity: 0.5 })),
  );
  return svg;
}

function histogram({ edges, counts, score }) {
  const { svg, x, y } = axes(padded(extent([0, ...edges])), [0, 1.05 * Math.max(...counts)], "Impact score (line: the mean)", "Patients");
  svg.append(
    ...counts.map((count, i) => mark("rect", { x: x(edges[i]), y: y(count), width: Math.max(x(edges[i + 1]) - x(edges[i]), 1), height: y(0) - y(count), fill: BLUE })),
    mark("line", { x1: x(score), x2: x(score), y1: y(0), y2: 22, stroke: ORANGE, "stroke-width": 2 }),
  );
  return svg;
}

function draw() {
  const chosen = data.variables[choice.value];
  readings.replaceChildren(...readouts(
    ["score", "Mean impact score", chosen.score.toFixed(3)],
    ["spread", "SD between patients", chosen.spread.toFixed(3)],
    ["n", "Patients scored", chosen.n.toLocaleString("en")],
  ));
  charts.replaceChildren(scatter(chosen), histogram(chosen));
  about.textContent = `Against a reference of ${chosen.reference}. The dots are ${chosen.xs.length} of the patients.`;
}
