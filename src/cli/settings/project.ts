import { integer, listOf, text } from "./setting.js";

export const PROJECT_SETTINGS = {
  historyDays: {
    variable: "HISTORY_DAYS",
    about: "How long a change can be undone. Deleted files, and content that is nowhere else, stay until purged.",
    parse: integer(1),
    fallback: "30",
  },
  filesPerHour: {
    variable: "FILES_PER_HOUR",
    about: "The most files that one credential may change in an hour. 0 is no limit.",
    parse: integer(0),
    fallback: "0",
  },
  gitFilters: {
    variable: "GIT_FILTERS",
    about: "The filters and merge drivers of your git configuration that may run, by name. Git LFS always may.",
    parse: listOf(text),
    fallback: "",
  },
  gitRemotes: {
    variable: "GIT_REMOTES",
    about: "The remotes that git_sync may use, by name.",
    parse: listOf(text),
    fallback: "origin",
  },
  leaseSeconds: {
    variable: "LEASE_SECONDS",
    about: "How long a claim on a task lasts after its holder was last active.",
    parse: integer(1),
    fallback: "1800",
  },
} as const;
