// Agenda's side of the benchmarks: node agenda.mjs URI drain JOBS LOCK_LIMIT | URI idle
import { MongoBackend } from "@agendajs/mongo-backend";
import { Agenda } from "agenda";
import { MongoClient } from "mongodb";

const [uri, mode, jobs, lockLimit] = process.argv.slice(2);
const client = await MongoClient.connect(uri, { writeConcern: { w: "majority" }, monitorCommands: true });
const db = client.db("agenda");
const collection = db.collection("agendaJobs");
let commands = 0;
client.on("commandStarted", () => commands++);

const backend = new MongoBackend({ mongo: db, ensureIndex: true });
const agenda = new Agenda({
  backend, processEvery: 100, maxConcurrency: 100, defaultConcurrency: 100,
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
  agenda.define("noop", async () => {});
  let left = Number(jobs);
  const drained = new Promise((resolve) => agenda.on("complete", () => --left || resolve()));
  commands = 0;
  const began = performance.now();
  await agenda.start();
  await drained;
  console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000, commands }));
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
