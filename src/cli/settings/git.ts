import { listOf, text } from "./setting.js";

export const GIT_SETTINGS = {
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
} as const;
