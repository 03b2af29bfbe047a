import { integer } from "./setting.js";

export const CHANGE_SETTINGS = {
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
} as const;
