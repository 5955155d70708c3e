// Time the project on inputs drawn from AUTORESEARCH_SEED. With --answers, print its answers for them.
// Rewrite the import and the first three functions for your project. The rest can stay as it is.
import { createHash } from "node:crypto";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

// The version under test is in the current folder. A CommonJS module's exports are under `project.default`.
const project = await import(pathToFileURL("index.js").href);

// Realistic work for about a second. Its content varies with the seed, and its amount does not.
function makeInputs() {
  const words = Array.from({ length: 2000 }, () => text("etaoinshrdlu", between(1, 12)));
  return Array.from({ length: 1500 }, () => Array.from({ length: 300 }, () => pick(words)).join(" "));
}

// Inputs that a hasty speed-up would get wrong: empty, odd, invalid, non-ASCII. They are not timed.
function edgeCases() {
  const jumbles = Array.from({ length: 200 }, () => text("aé -\t\n", between(1, 200)));
  return ["", " ", "x".repeat(500), null, ...jumbles];
}

// Call the project as its users do. Return plain, complete data, or a promise of it.
function work(item) {
  return project.wrap(item, 60);
}

// Math.random cannot be seeded, so this is a linear congruential generator, started from a hash of the seed.
let state = createHash("sha256").update(process.env.AUTORESEARCH_SEED ?? "0").digest().readUInt32LE();

function random() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return state / 2 ** 32;
}

function between(low, high) {
  return low + Math.floor(random() * (high - low + 1));
}

function pick(items) {
  return items[between(0, items.length - 1)];
}

function text(alphabet, length) {
  const letters = [...alphabet];
  return Array.from({ length }, () => pick(letters)).join("");
}

function inFull(value) {
  return inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity, compact: true });
}

async function printAnswers() {
  for (const item of [...edgeCases(), ...makeInputs()]) {
    const question = inFull(item).slice(0, 60);
    let answer;
    try {
      answer = inFull(await work(item));
    } catch (error) {
      answer = `throws ${error?.name}`;
    }
    console.log(`${question} -> ${answer}`);
  }
}

async function printTime() {
  const inputs = makeInputs();
  const began = performance.now();
  for (const item of inputs) {
    const result = work(item);
    if (result instanceof Promise) await result;
  }
  console.log(`METRIC seconds=${((performance.now() - began) / 1000).toFixed(6)}`);
}

await (process.argv.includes("--answers") ? printAnswers() : printTime());
