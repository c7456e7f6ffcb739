// Agenda's side of the benchmarks: node agenda.mjs URI drain JOBS LOCK_LIMIT PROCESSES | URI idle JOBS
import { fork } from "node:child_process";
import { once } from "node:events";
import { MongoBackend } from "@agendajs/mongo-backend";
import { Agenda } from "agenda";
import { MongoClient } from "mongodb";

const [uri, mode, jobs, lockLimit, processes] = process.argv.slice(2);
const share = Math.ceil(100 / Number(processes ?? 1)); // of the cap
const client = await MongoClient.connect(uri, { writeConcern: { w: "majority" }, monitorCommands: true });
const db = client.db("agenda");
const collection = db.collection("agendaJobs");
let commands = 0;
client.on("commandStarted", () => commands++);

const backend = new MongoBackend({ mongo: db, ensureIndex: true });
const agenda = new Agenda({
  backend, processEvery: 100, maxConcurrency: share, defaultConcurrency: share,
  lockLimit: Number(lockLimit ?? 0), defaultLockLimit: Number(lockLimit ?? 0),
});
await agenda.ready;

async function seed(count, nextRunAt) {
  for (let done = 0; done < count; done += 10000) {
    const job = () => ({ name: "noop", type: "normal", priority: 0, data: {}, nextRunAt: nextRunAt() });
    await collection.insertMany(Array.from({ length: Math.min(10000, count - done) }, job));
  }
}

if (mode === "drain") {
  const due = new Date(Date.now() - 1000);
  await seed(Number(jobs), () => due);
  const start = () => fork(process.argv[1], [uri, "work", jobs, lockLimit, processes]);
  const workers = Array.from({ length: Number(processes) }, start);
  await Promise.all(workers.map((worker) => once(worker, "message")));
  const reports = new Map();
  const total = (key) => [...reports.values()].reduce((sum, report) => sum + report[key], 0);
  const began = performance.now();
  await new Promise((resolve) => {
    for (const worker of workers) {
      worker.on("message", (report) => reports.set(worker, report) && total("done") >= jobs && resolve());
      worker.send("start");
    }
  });
  console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000, commands: total("commands") }));
  for (const worker of workers) worker.kill();
} else if (mode === "work") {
  let done = 0;
  agenda.define("noop", async () => {});
  agenda.on("complete", () => done++);
  process.send("ready");
  await once(process, "message");
  commands = 0;
  setInterval(() => process.send({ done, commands }), 50);
  await agenda.start();
  await once(process, "disconnect");
} else {
  // One poll that finds nothing due, among JOBS jobs that are spread over tomorrow.
  const later = () => new Date(Date.now() + 864e5 * (1 + Math.random()));
  await seed(Number(jobs) - (await collection.estimatedDocumentCount()), later);
  const poll = () => backend.repository.getNextJobToRun("noop", new Date(), new Date(Date.now() - 6e5));
  await poll();
  const began = performance.now();
  await poll();
  console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000 }));
}
process.exit(0);
