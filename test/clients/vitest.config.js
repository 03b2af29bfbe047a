// `npm run test:clients`, which runs these in a network namespace that has only loopback.
import { join } from "node:path";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    maxWorkers: "100%",
    root: join(import.meta.dirname, "../.."),
    include: ["test/clients/*.client.ts"],
    setupFiles: ["test/support/setup.ts"],
    reporters: ["default", ...(process.env.NO_SKIPS ? ["./test/support/no-skips.ts"] : [])],
    testTimeout: 300_000,
    maxConcurrency: 1,
  },
});
