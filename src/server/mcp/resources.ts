import type { Resource } from "./context.js";

const ARTIFACTS = {
  "PROJECT_STATE.md": "The goal, the phase and the directives for the next agents.",
  "PLAN_LOG.md": "The tasks and the blueprint.",
  "CHECKPOINTS.md": "Each checkpoint with its git commit.",
  "DECISIONS.md": "What was decided, and why.",
};

export const RESOURCES: readonly Resource[] = Object.entries(ARTIFACTS).map(([path, description]) => ({
  uri: `baton://workspace/${path}`,
  name: path,
  description,
  mimeType: "text/markdown",
  path,
  read: (project, caller) => project.recordFiles.textFor(caller.principal, path),
}));
