// The study as the page knows it. It comes from the server, or with the page if that is a shared file.

const embedded = JSON.parse($("data").textContent);
const STOPPED = "The dashboard has stopped, so this page is out of date.";

// The cells of `Row` in views/dashboard/data.py, in its order.
const ROW_FIELDS = [
  "id", "time", "status", "description", "reason", "metric", "delta", "seconds", "usd", "baseline",
  "level", "files", "approves", "settles",
];
// The verdicts that are drawn like another.
const DRAWN_AS = {
  "keep*": "keep",
  inconclusive: "interesting",
  blocked: "crash",
  timeout: "crash",
  rejected: "discard",
  approved: "discard",
};

let study = null;
let rows = [];
let rowsById = new Map();
let isConnected = true;
let clockAhead = 0; // seconds by which this browser's clock is ahead of the server's

function takeIn(update) {
  const added = update.rows.map((cells) => Object.fromEntries(ROW_FIELDS.map((name, index) => [name, cells[index]])));
  study = update;
  rows = rows.slice(0, update.known).concat(added);
  rowsById = new Map(rows.map((row) => [row.id, row]));
  clockAhead = Date.now() / 1000 - update.taken;
}

async function fetched(path, query) {
  const stopped = () => {
    throw new Error(study ? `${STOPPED} Start it again with: ${study.restart}` : STOPPED);
  };
  const reply = await fetch(`${path}?${new URLSearchParams(query)}`).catch(stopped);
  if (!reply.ok) throw new Error(await reply.text().catch(stopped));
  return reply.json().catch(stopped);
}

// Returns what is new, or null if nothing is.
async function fetchNews() {
  const known = study ? { lab: study.lab, rows: rows.length, version: study.version } : {};
  const update = await fetched("study.json", known);
  if (!update.rows) return null;
  const isNewPeriod = update.known > 0 && update.trunk[0] !== study.trunk[0];
  return isNewPeriod ? fetched("study.json", {}) : update; // every row's level is relative to the baseline
}

const serverTime = () => Date.now() / 1000 - clockAhead;
const isInPeriod = (row) => row.baseline === study.trunk[0];
const series = (row) => DRAWN_AS[verdict(row)] ?? verdict(row);
const pill = (row) => element("span", `pill ${series(row)}`, verdict(row));

// The latest word on an experiment: a later row may have decided a held or a provisional one.
function verdict(row) {
  if (!row.baseline) return "imported";
  return study.fates[row.id]?.verdict ?? row.status;
}

// A row's change against the version that it was measured beside.
function ownChange(row) {
  return row.delta === null || row.metric === null ? "" : change(row.metric - row.delta, row.metric);
}

// The same as a number to sort by, where more is better.
function ownGain(row) {
  if (!row.baseline || row.delta === null || row.metric === null) return -Number.MAX_VALUE;
  const share = row.delta / (Math.abs(row.metric - row.delta) || 1);
  return study.summary.goal.minimize ? -share : share;
}
