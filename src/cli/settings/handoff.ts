import { integer } from "./setting.js";

export const HANDOFF_SETTINGS = {
  leaseSeconds: {
    variable: "LEASE_SECONDS",
    about: "How long a claim on a task lasts after its holder was last active.",
    parse: integer(1),
    fallback: "1800",
  },
} as const;
