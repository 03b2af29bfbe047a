// What the demo gives `baton build` as its --command. A script stands in for the model.
import { connect } from "./agent.js";
import { UNATTENDED_EDITS } from "./script.js";

const { BATON_URL = "", BATON_TOKEN = "", BATON_TASK = "" } = process.env;
const client = await connect(new URL(BATON_URL), BATON_TOKEN, "2026-07-28");
await client.callTool({ name: "edit_files", arguments: { edits: UNATTENDED_EDITS[BATON_TASK] } });
await client.callTool({ name: "checkpoint", arguments: { summary: `Build ${BATON_TASK}`, status: "done" } });
await client.close();
