import { FOUR_FILES } from "../../project/record/record-files.js";
import { print } from "../terminal.js";
import { Agent, connect } from "./agent.js";
import { DemoProject } from "./project.js";
import { ADD_GROUP, ADD_PARTITION, DECISION, EXPORT, MEND_GROUP, NEXT_PLAN, PLAN } from "./script.js";
import { Transcript } from "./transcript.js";

/** A planner hands a real project to two builders, across a restart. The transcript goes to `outputFolder`. */
export async function runDemo(outputFolder: string): Promise<void> {
  const project = await DemoProject.create();
  const transcript = new Transcript();
  try {
    await play(project, transcript);
  } finally {
    await project.remove();
  }
  print(`\nEvery call and reply is in ${await transcript.save(outputFolder)}, and beside it as JSON.`);
}

async function play(project: DemoProject, transcript: Transcript): Promise<void> {
  const tokens = {
    planner: await project.token("planner", "planner"),
    builder: await project.token("builder", "builder"),
  };
  let url = await project.restart();
  const arrive = async (name: string, role: keyof typeof tokens): Promise<Agent> => {
    const protocol = role === "planner" ? "2025-11-25" : "2026-07-28";
    return new Agent(name, await connect(url, tokens[role], protocol), transcript);
  };

  transcript.scene("A copy of the npm package picomatch becomes a repository");
  const setUp = await arrive("setup", "builder");
  await setUp.call("git_commit", { message: "Import picomatch" });
  await setUp.leave();

  transcript.scene("The planner explores, plans and hands over");
  await plan(await arrive("planner", "planner"));

  transcript.scene("The server restarts, and two builders carry on with no memory of that");
  url = await project.restart();
  const [first, second] = [await arrive("builder-a", "builder"), await arrive("builder-b", "builder")];
  await build(first, second);

  transcript.scene("Only work that passes the tests lands: one task is refused, mended and verified");
  await land(first, second);

  transcript.scene("Their code runs, and the planner accepts it");
  const output = await project.node(["--test", "--test-reporter=tap"]);
  transcript.exhibit("node --test", output);
  print(`  node --test: ${output.match(/^# (pass|fail) \d+/gm)?.join(" ")}`);
  await review(await arrive("planner", "planner"));
  for (const name of FOUR_FILES) transcript.exhibit(name, await project.read(name));

  transcript.scene(
    "The planner sets a new goal and leaves. baton build starts the builders, which are scripted and use no model",
  );
  const planner = await arrive("planner", "planner");
  await planner.call("update_plan", NEXT_PLAN);
  await planner.leave();
  // The logs go with the temporary folder.
  const built = (await project.build()).replace(/^Logs are in .*\n/m, "");
  transcript.exhibit("baton build --once", built);
  print(built.trimEnd().replaceAll(/^(?=.)/gm, "  "));
}

async function plan(planner: Agent): Promise<void> {
  await planner.call("resume");
  await planner.call("list_files", { recursive: true });
  await planner.call("search_files", { query: "module.exports", glob: "*.js" });
  await planner.call("read_file", { path: "index.js" });
  await planner.call(
    "write_file",
    { path: "index.js", content: "// A planner may write only Markdown.\n" },
    "FORBIDDEN",
  );
  await planner.call("update_plan", PLAN);
  await planner.call("record_decision", DECISION);
  await planner.call("checkpoint", {
    summary: "Plan the list functions",
    phase: "Building",
    handoffTo: "builder",
    directives: "T1 and T2 can run side by side. Leave T3 in review for me.",
  });
  await planner.leave();
}

async function build(first: Agent, second: Agent): Promise<void> {
  await first.call("resume");
  await first.call("claim_task");
  await second.call("claim_task");
  await second.call("write_file", { path: "lib/partition.js", content: "// This is the other's file.\n" }, "CLAIMED");
  await first.call("edit_files", { edits: ADD_PARTITION });
  await second.call("edit_files", { edits: ADD_GROUP });
}

async function land(first: Agent, second: Agent): Promise<void> {
  await first.call("checkpoint", { summary: "Add partition()", status: "done" });
  await second.call("checkpoint", { summary: "Add group()", status: "done" }, "CHECK_FAILED");
  await second.call("str_replace", MEND_GROUP);
  await second.call("checkpoint", { summary: "Add group()", status: "done" });
  await second.call("resume", { taskId: "T2" });
  await second.leave();

  await first.call("claim_task");
  await first.call("edit_files", { edits: EXPORT });
  await first.call("checkpoint", { summary: "Export the list functions", status: "review" });
  await first.leave();
}

async function review(planner: Agent): Promise<void> {
  await planner.call("resume");
  await planner.call("git_diff", { taskId: "T3" });
  await planner.call("update_plan", { tasks: [{ id: "T3", status: "done", note: "Both tests pass." }] });
  await planner.call("checkpoint", { summary: "Accept the list functions", phase: "Done" });
  await planner.call("git_log");
  await planner.call("git_status");
  await planner.leave();
}
