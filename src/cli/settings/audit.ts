import { integer } from "./setting.js";

export const AUDIT_SETTINGS = {
  auditMegabytes: {
    variable: "AUDIT_MEGABYTES",
    about: "Disk space for the record of calls, past which the oldest go. The rest of the audit may add half as much.",
    parse: integer(1, 100_000),
    fallback: "64",
  },
} as const;
