"use strict";
// All text reaches the page as text nodes. Nothing here parses HTML.

const PAGE = 25;
const POLL_MS = 1000;
const FIELDS = ["id", "time", "status", "description", "reason", "metric", "delta", "seconds", "usd", "baseline"];
// In the order that they are drawn, so that keeps lie on top.
const SERIES = {
  discard: "discarded", interesting: "interesting or inconclusive", crash: "blocked or failed", held: "held",
  baseline: "baseline", keep: "kept",
};
const DRAWN_AS = { "keep*": "keep", inconclusive: "interesting", blocked: "crash", timeout: "crash" };
const ON_CARDS = ["Score", "Experiments", "Spend", "Held", "Last"];

const $ = (id) => document.getElementById(id);
const embedded = JSON.parse($("data").textContent);
let study = null;
let rows = [];
let points = [];
let limit = PAGE;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS($("chart").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// Leaves unchanged content alone, so that a poll does not take away the focus, a selection or an open list.
const drawn = {};
function fill(id, content, build) {
  const key = JSON.stringify(content);
  if (drawn[id] === key) return;
  drawn[id] = key;
  const focused = $(id).contains(document.activeElement) && document.activeElement.dataset.id;
  $(id).replaceChildren(...build(content));
  if (focused) focusRow(id, focused);
}

const focusRow = (within, id) => $(within).querySelector(`button[data-id="${CSS.escape(id)}"]`)?.focus({ preventScroll: true });
const whole = (value) => value.toLocaleString("en-US");
const number = (value, digits = 6) =>
  value === null ? "–" : Math.abs(value) >= 10 ** digits ? value.toFixed(0) : String(Number(value.toPrecision(digits)));
const signed = (value, digits = 4) => (value > 0 ? "+" : "") + number(value, digits);
const money = (usd) => usd.toLocaleString("en-US", { style: "currency", currency: "USD" });
const tone = (change) => (!change ? "muted" : change < 0 === study.summary.goal.minimize ? "good" : "bad");
const series = (row) => DRAWN_AS[row.status] ?? row.status;
const verdict = (row) => (row.baseline ? row.status : "imported");
const pill = (row) => element("span", `pill ${row.baseline ? series(row) : ""}`, verdict(row));
const terms = (pairs) => pairs.flatMap(([term, text]) => [element("dt", "", term), element("dd", "", text)]);
const empty = (text) => [element("p", "muted", text)];

function opener(id) {
  const button = element("button", "link", id);
  button.dataset.id = id;
  return button;
}

function table(head, body) {
  const line = (tag) => (cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return [element("table", "", element("thead", "", line("th")(head)), element("tbody", "", ...body.map(line("td"))))];
}

function cards(summary) {
  const card = (label, figure, note, className = "") =>
    element("div", "card", element("span", "muted", label), element("strong", className, figure), element("span", "muted", note));
  const { goal, baseline, best, keeps, counts } = summary;
  const change = keeps ? best - baseline : 0;
  const share = baseline ? `${signed((100 * change) / Math.abs(baseline), 3)}%` : signed(change);
  return [
    card(goal ? `Best ${goal.name}` : "Best", number(best), goal ? `${goal.minimize ? "lower" : "higher"} is better` : "no baseline"),
    card("Against the baseline", keeps ? share : "–", keeps ? `from ${number(baseline)}` : "nothing kept yet", keeps ? tone(change) : ""),
    card("Experiments", whole(summary.experiments), `${whole(counts.keep + counts["keep*"])} kept`),
    card("Spend, at list price", money(summary.spend_usd), `${whole(summary.spend_tokens)} tokens`),
  ];
}

function heldChange({ id, description, reason, review }) {
  const how = review === "waiting"
    ? [element("code", "", `autoresearch approve ${id}`), " or ", element("code", "", `autoresearch reject ${id}`)]
    : ["Approved. It waits to be judged."];
  return element("li", "", opener(id), " ", description, element("div", "muted", reason), element("div", "muted", ...how));
}

function memoryByTrust(groups) {
  if (!groups.length) return empty("Nothing is remembered yet.");
  const open = new Set([...$("memory").querySelectorAll("details[open]")].map((node) => node.dataset.trust));
  return groups.map(({ trust, count, newest }) => {
    const items = newest.map(({ id, kind, gist }) => element("li", "", element("span", "muted", `${id} ${kind} `), gist));
    const title = element("summary", "", trust, element("span", "figure", whole(count)));
    const node = element("details", "", title, element("ul", "", ...items));
    node.dataset.trust = trust;
    node.open = open.has(trust);
    return node;
  });
}

function drawPanels() {
  const { summary } = study;
  const state = embedded ? `snapshot, ${summary.state}` : summary.state;
  document.title = `${study.repo}: ${state}`;
  $("repo").textContent = study.repo;
  $("state").className = `pill ${summary.state}`;
  fill("state", summary.mode === "normal" ? state : `${state}, ${summary.mode} mode`, (text) => [text]);
  fill("cards", summary, cards);
  $("queue").hidden = !summary.held.length;
  fill("held", summary.held, (held) => held.map(heldChange));
  let heading = "";
  fill("facts", study.lines.filter(([label]) => !ON_CARDS.includes((heading = label || heading))), terms);
  fill("scores", study.scores, (scores) => scores.length
    ? table(["", "Baseline", "Best"], scores.map(([name, values]) => [name, ...values.map((value) => number(value, 4))]))
    : empty("No baseline was measured."));
  $("weakest").hidden = !study.slices.length;
  fill("slices", study.slices, (slices) => table(["", "Cases", "Mean", "95% interval"], slices.map((one) =>
    [`${one.gate}: ${one.label}`, whole(one.count), number(one.mean, 3), `${number(one.low, 3)} to ${number(one.high, 3)}`])));
  fill("memory", study.memory, memoryByTrust);
  fill("strategies", Object.entries(study.strategies), terms);
  fill("genealogy", study.genealogy, (text) => [text]);
}

function tableRow(row) {
  const isCurrent = row.baseline === study.trunk[0];
  const delta = row.delta ? [element("div", isCurrent ? tone(row.delta) : "muted", signed(row.delta))] : [];
  const node = element("tr", "",
    element("td", "", opener(row.id)),
    element("td", "", element("div", "", row.description), element("div", "muted", row.reason)),
    element("td", "figure", element("div", "", number(row.metric)), ...delta),
    element("td", "", pill(row)));
  node.dataset.id = row.id;
  return node;
}

function drawTable() {
  const wanted = $("verdict").value;
  const counts = new Map();
  for (const row of rows) counts.set(verdict(row), (counts.get(verdict(row)) ?? 0) + 1);
  fill("verdict", [...counts].sort(), (found) => [
    new Option("All verdicts", ""),
    ...found.map(([name, count]) => new Option(`${name} (${whole(count)})`, name, false, name === wanted)),
  ]);
  const words = $("search").value.toLowerCase().split(/\s+/);
  const only = $("verdict").value;
  const found = rows.filter((row) => (!only || verdict(row) === only) && words.every((word) => row.text.includes(word)));
  fill("rows", found.slice(-limit).reverse(), (shown) => shown.map(tableRow));
  $("shown").textContent = found.length ? `${whole(Math.min(limit, found.length))} of ${whole(found.length)}, newest first` : "No experiment matches.";
  $("more").hidden = found.length <= limit;
}

function ticks(low, high, most, least = 0) {
  const rough = Math.max((high - low) / most, least);
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

// One wild result must not flatten the rest, so the scale covers the keeps and the results that lie near the others.
function scoreRange(plotted, trunk) {
  const all = plotted.map((row) => row.metric).filter((value) => value !== null).sort((a, b) => a - b);
  const quartiles = [all[Math.ceil((all.length - 1) / 4)], all[Math.floor((3 * (all.length - 1)) / 4)]];
  const core = [...plotted.filter((row) => trunk.has(row.id)).map((row) => row.metric), ...quartiles];
  const [from, to] = [Math.min(...core), Math.max(...core)];
  const near = to > from ? all.filter((value) => value >= from - (to - from) && value <= to + (to - from)) : all;
  const [low, high] = [near[0], near.at(-1)];
  const margin = high - low > Math.abs(high) * 1e-9 ? (high - low) * 0.07 : Math.abs(high) * 0.1 || 1;
  return [low - margin, high + margin];
}

function drawChart() {
  const chart = $("chart");
  const trunk = new Set(study.trunk);
  const plotted = rows.filter((row) => row.baseline === study.trunk[0]);
  points = [];
  chart.replaceChildren();
  chart.toggleAttribute("hidden", plotted.length < 2);
  fill("legend", Object.keys(SERIES).reverse().filter((name) => plotted.length > 1 && plotted.some((row) => series(row) === name)),
    (names) => names.map((name) => element("li", name, SERIES[name])));
  if (plotted.length < 2) return caption();

  const { width, height } = chart.getBoundingClientRect();
  const [low, high] = scoreRange(plotted, trunk);
  const levels = ticks(low, high, 6).map((value) => [value, number(value, 10)]);
  const unscored = plotted.some((row) => row.metric === null);
  const left = 14 + 7 * Math.max(unscored ? 7 : 0, ...levels.map(([, label]) => label.length));
  const [right, top, bottom] = [width - 18, 10, height - (unscored ? 46 : 24)];
  const x = (index) => left + 8 + ((right - left - 8) * index) / (plotted.length - 1);
  const y = (value) => value === null ? bottom + 18 : bottom - (bottom - top) * Math.min(1, Math.max(0, (value - low) / (high - low)));
  const label = (text, at, level, anchor) => shape("text", { x: at, y: level + 4, "text-anchor": anchor }, text);

  for (const [value, text] of [...levels, ...(unscored ? [[null, "no score"]] : [])]) {
    chart.append(shape("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }), label(text, left - 8, y(value), "end"));
  }
  for (const index of ticks(0, plotted.length - 1, width / 90, 1)) chart.append(label(whole(index), x(index), height - 10, "middle"));
  points = plotted.map((row, index) => ({ row, x: x(index), y: y(row.metric) }));
  const size = Math.max(2.5, Math.min(8, 1.9 * Math.sqrt(width / plotted.length)));
  const mark = ({ row, x, y }) => {
    const beyond = row.metric === null ? 0 : (row.metric < low) - (row.metric > high);
    return beyond ? `M${x - 3} ${y - 3 * beyond}l3 ${4 * beyond}l3 ${-4 * beyond}` : "";
  };
  const steps = points.filter(({ row }) => trunk.has(row.id)).map(({ x, y }) => `H${x}V${y}`).join("");
  chart.append(shape("path", { class: "start", d: `M${x(0)} ${points[0].y}H${right}` }));
  for (const name of Object.keys(SERIES)) {
    if (name === "baseline") chart.append(shape("path", { class: "best", d: `M${x(0)} ${points[0].y}${steps}H${right}` }));
    const own = points.filter(({ row }) => series(row) === name);
    const dots = own.filter((point) => !mark(point)).map(({ x, y }) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`).join("");
    chart.append(
      shape("path", { class: name, d: dots, "stroke-width": name === "keep" || name === "baseline" ? size * 1.3 : size }),
      shape("path", { class: name, d: own.map(mark).join(""), "stroke-width": 1.5 }));
  }
  chart.append(shape("circle", { id: "ring", r: 0 }));
  chart.setAttribute("aria-label", `Score of each experiment. ${study.lines.find(([name]) => name === "Score")[1]}`);
  caption();
}

function nearest(event) {
  const box = $("chart").getBoundingClientRect();
  const distance = (point) => Math.hypot(point.x + box.left - event.clientX, point.y + box.top - event.clientY);
  const point = points.reduce((best, other) => (distance(other) < distance(best) ? other : best));
  return distance(point) < 30 ? point : undefined;
}

function caption(point) {
  for (const [name, value] of Object.entries({ cx: point?.x ?? 0, cy: point?.y ?? 0, r: point ? 8 : 0 })) $("ring")?.setAttribute(name, value);
  $("caption").textContent = point ? `${point.row.id}, ${point.row.status}, ${number(point.row.metric)}: ${point.row.description}`
    : points.length ? `Each experiment since the baseline ${study.trunk[0]}. The line is the best so far; an arrow is off the scale.`
    : `No experiment has ended since the baseline. Next: ${study.summary.next}`;
}

function diffLines(diff) {
  let inHunk = false;
  return diff.replace(/\n$/, "").split("\n").map((line) => {
    inHunk = line.startsWith("@@") || (inHunk && !line.startsWith("diff "));
    return element("span", inHunk ? { "+": "good", "-": "bad", "@": "muted" }[line[0]] : "muted", line);
  });
}

async function fetched(path, query) {
  const stopped = () => {
    throw new Error("The dashboard has stopped, so this page is out of date. Start it again with: autoresearch dashboard");
  };
  const reply = await fetch(`${path}?${new URLSearchParams(query)}`).catch(stopped);
  if (!reply.ok) throw new Error(await reply.text().catch(stopped));
  return reply.json().catch(stopped);
}

async function open(id) {
  const row = rows.find((one) => one.id === id);
  const bare = (note) => ({ facts: [["Why", row.reason]], diff: "", note });
  const { facts, diff, note } = embedded
    ? embedded.details[id] ?? bare("This file has no room for the diff; the live dashboard has it.")
    : await fetched("experiment.json", { id }).catch((error) => bare(error.message));
  const when = row.time ? `${new Date(row.time * 1000).toLocaleString()}, ` : "";
  const score = row.metric === null || facts.some(([label]) => label === "Measured") ? [] : [["Score", number(row.metric) + (row.delta ? ` (${signed(row.delta)})` : "")]];
  $("detail-title").replaceChildren(`${id} `, pill(row));
  $("description").textContent = row.description;
  $("why").replaceChildren(...terms([...score, ...facts, ["Ran", `${when}${number(row.seconds, 3)} s, ${money(row.usd)}`]]));
  $("note").textContent = note;
  $("diff").hidden = !diff;
  $("diff").replaceChildren();
  for (const line of diffLines(diff)) $("diff").append(line);
  $("detail").dataset.shows = id;
  if (!$("detail").open) $("detail").showModal();
  $("detail").scrollTop = 0;
}

function show(update) {
  study = update;
  rows = rows.slice(0, update.known).concat(update.rows.map((cells) => {
    const row = Object.fromEntries(FIELDS.map((name, index) => [name, cells[index]]));
    return { ...row, text: `${row.id} ${row.description} ${row.reason}`.toLowerCase() };
  }));
  document.querySelector("main").hidden = false;
  drawPanels();
  drawTable();
  drawChart();
}

async function follow() {
  try {
    const update = await fetched("study.json", study ? { lab: study.lab, rows: rows.length, version: study.version } : {});
    if (update.rows) show(update);
    $("problem").hidden = true;
  } catch (error) {
    fill("problem", error.message, (text) => [text]);
    $("problem").hidden = false;
  }
  setTimeout(follow, POLL_MS);
}

document.addEventListener("click", ({ target }) => {
  const id = target.closest("[data-id]")?.dataset.id;
  if (id) open(id);
});
$("chart").addEventListener("pointermove", (event) => caption(nearest(event)));
$("chart").addEventListener("pointerleave", () => caption());
$("chart").addEventListener("click", (event) => nearest(event) && open(nearest(event).row.id));
$("close").addEventListener("click", () => $("detail").close());
// The row may have been drawn anew while the dialog was open, and then the browser has no focus to give back.
$("detail").addEventListener("close", () => document.activeElement.dataset.id || focusRow("rows", $("detail").dataset.shows));
$("more").addEventListener("click", () => { limit += 4 * PAGE; drawTable(); });
for (const id of ["search", "verdict"]) $(id).addEventListener("input", () => { limit = PAGE; drawTable(); });
window.addEventListener("resize", () => study && drawChart());
if (embedded) show(embedded);
else follow();
