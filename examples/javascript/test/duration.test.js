"use strict";

const assert = require("node:assert/strict");
const test = require("node:test");
const { parse, format } = require("../duration.js");

test("parses one unit", () => assert.equal(parse("90s"), 90000));
test("parses several units", () => assert.equal(parse("1h 30m"), 5400000));
test("parses fractions", () => assert.equal(parse("1.5h"), 5400000));
test("parses milliseconds", () => assert.equal(parse("1s 250ms"), 1250));
test("parses days", () => assert.equal(parse("2d"), 172800000));
test("refuses what is no duration", () => assert.throws(() => parse("soon"), RangeError));
test("formats several units", () => assert.equal(format(3725000), "1h 2m 5s"));
test("leaves out empty units", () => assert.equal(format(3605000), "1h 5s"));
test("formats zero", () => assert.equal(format(0), "0s"));
