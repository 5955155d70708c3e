// Profiles a Node process of the project, whatever command starts it. NODE_OPTIONS loads this file at start-up.
"use strict";
const fs = require("fs");
const inspector = require("inspector");
const path = require("path");
const { threadId } = require("worker_threads");

const session = new inspector.Session();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.start");

process.on("exit", () => {
  session.post("Profiler.stop", (error, result) => {
    if (!error) {
      const name = `${process.pid}-${threadId}.node.json`;
      fs.writeFileSync(path.join(__dirname, name), JSON.stringify(result.profile));
    }
  });
});
