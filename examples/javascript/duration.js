"use strict";

const UNITS = { h: 3600000, m: 60000, s: 1000 };

/** The milliseconds in a text such as "1h 30m". */
function parse(text) {
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/(\d+)([hms])/g)) {
    total += Number(amount) * UNITS[unit];
  }
  return total;
}

/** Milliseconds as a text that `parse` reads back. */
function format(milliseconds) {
  const parts = [];
  let rest = milliseconds;
  for (const [unit, size] of Object.entries(UNITS)) {
    if (rest >= size) parts.push(`${Math.floor(rest / size)}${unit}`);
    rest %= size;
  }
  return parts.join(" ");
}

module.exports = { parse, format };
