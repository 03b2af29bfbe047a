import { type Outcome, report, type Row } from "./report.js";
import { age, backlog } from "./rows/age.js";
import { beside } from "./rows/beside.js";
import { checkpoint } from "./rows/checkpoint.js";
import { edit } from "./rows/edit.js";
import { gitStatus, names, search } from "./rows/find.js";
import { hooks } from "./rows/hooks.js";
import { hugeFile } from "./rows/huge-file.js";
import { isolatedClaim, landing } from "./rows/landing.js";
import { limits } from "./rows/limits.js";
import { mixed, soak } from "./rows/mixed.js";
import { idleProjects } from "./rows/projects.js";
import { scale } from "./rows/scale.js";
import { read, readOnStdio } from "./rows/read.js";
import { idleSessions, sessions } from "./rows/sessions.js";
import { start } from "./rows/start.js";
import { uncommitted } from "./rows/uncommitted.js";
import { waiting } from "./rows/waiting.js";
import { Stage } from "./stage.js";

const USUAL: Readonly<Record<string, Row>> = {
  read,
  stdio: readOnStdio,
  edit,
  search,
  names,
  status: gitStatus,
  checkpoint,
  uncommitted,
  landing,
  claim: isolatedClaim,
  age,
  backlog,
  waiting,
  hooks,
  start,
  sessions,
  idle: idleSessions,
  projects: idleProjects,
  huge: hugeFile,
  beside,
  mixed,
  scale,
  limits,
};
const ROWS: Readonly<Record<string, Row>> = { ...USUAL, soak };

function refuse(reason: string): never {
  console.error(reason);
  process.exit(2);
}

if (process.platform !== "linux") refuse("The benchmark needs Linux, since it reads CPU time and memory from /proc.");
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL);
const chosen = wanted.map((name) => {
  const row = Object.hasOwn(ROWS, name) ? ROWS[name] : undefined;
  return { name, row: row ?? refuse(`There is no row ${name}. The rows are: ${Object.keys(ROWS).join(", ")}.`) };
});

const stage = new Stage();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void stage.clear().then(() => process.exit(1)));

const outcomes = new Map<string, Outcome>();
for (const { name, row } of chosen) {
  console.error(`Measuring ${name}`);
  try {
    outcomes.set(name, await row(stage));
  } catch (error) {
    console.error(error);
    outcomes.set(name, { figures: [], verdicts: [{ target: "Every reply is right", found: "a fault", isMet: false }] });
  }
  await stage.clear();
}
console.log(report(outcomes));
process.exitCode = [...outcomes.values()].every(({ verdicts }) => verdicts.every(({ isMet }) => isMet)) ? 0 : 1;
