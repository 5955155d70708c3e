// What the charts share: scales, round numbers for their axes, and paths.

const LABEL_WIDTH = 7; // pixels for each character

function scale(from, to, start, end) {
  return (value) => start + ((end - start) * (value - from)) / (to - from || 1);
}

// Returns at most about `most` round numbers between the two, no closer than `least`.
function ticks(low, high, most, least = 0) {
  const rough = Math.max((high - low) / most, least);
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((digit) => digit * magnitude).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

// The range of the values, with a little room on each side.
function paddedRange(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const isFlat = high - low <= Math.abs(high) * 1e-9;
  const margin = isFlat ? Math.abs(high) * 0.1 || 1 : (high - low) * 0.08;
  return [low - margin, high + margin];
}

const axisLabel = (text, x, y, anchor) => shape("text", { x, y: y + 4, "text-anchor": anchor }, text);
const roomFor = (labels) => 14 + LABEL_WIDTH * Math.max(...labels.map((text) => text.length));
const coordinates = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const lineThrough = (points) => `M${points.map(coordinates).join("L")}`;

function gridLine(text, y, left, right) {
  return [shape("path", { class: "grid", d: `M${left} ${y}H${right}` }), axisLabel(text, left - 8, y, "end")];
}

// One path for all the dots of a kind, since there may be thousands. Each is a line of no length with round ends.
function dots(className, points, size) {
  const d = points.map((point) => `M${coordinates(point)}h0`).join("");
  return shape("path", { class: className, d, "stroke-width": size });
}
