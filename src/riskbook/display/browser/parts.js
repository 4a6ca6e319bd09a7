// What the widgets are made of. All text goes in as text nodes, never as markup.
const BLUE = "#2b83c6", ORANGE = "#d98a00", RED = "#d9541e", GREY = "#868e96";
const sigmoid = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const percent = (risk) => `${(100 * risk).toFixed(1)}%`;
const short = (number) => String(Number(number.toPrecision(3)));
const extent = (numbers) => [Math.min(...numbers), Math.max(...numbers)];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const tag = (name, attributes = {}, ...children) =>
  filled(document.createElement(name), attributes, children);
const mark = (name, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

const menu = (name, choices) =>
  tag("select", { name }, ...choices.map((text, value) => tag("option", { value }, text)));

// Each reading is [name, label, text].
const readouts = (...readings) =>
  readings.map(([name, label, text]) => tag("div", {}, label, tag("output", { name }, text)));

function ticks([low, high]) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil(low / step), last = Math.floor(high / step + 1e-9);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

// Never so narrow that differences of no consequence fill the plot.
function padded([low, high]) {
  const margin = Math.max(0.06 * (high - low), 0.01);
  return [low - margin, high + margin];
}

// Empty axes, and functions from data to their coordinates.
function axes(xRange, yRange, xLabel, yLabel, yText = short) {
  const [left, right, top, bottom] = [42, 330, 22, 196];
  const scale = ([low, high], from, to) => (v) => from + ((v - low) / (high - low)) * (to - from);
  const x = scale(xRange, left, right), y = scale(yRange, bottom, top);
  const rule = (x1, y1, x2, y2) => mark("line", { x1, y1, x2, y2, stroke: GREY, opacity: 0.25 });
  const text = (x, y, anchor, words) => mark("text", { x, y, "text-anchor": anchor }, words);
  const svg = mark(
    "svg",
    { viewBox: "0 0 340 232", role: "img", "aria-label": `${yLabel} against ${xLabel}` },
    ...ticks(xRange).flatMap((t) => [rule(x(t), top, x(t), bottom), text(x(t), 210, "middle", short(t))]),
    ...ticks(yRange).flatMap((t) => [rule(left, y(t), right, y(t)), text(left - 5, y(t) + 4, "end", yText(t))]),
    text((left + right) / 2, 227, "middle", xLabel),
    text(0, 11, "start", yLabel),
  );
  return { svg, x, y };
}
