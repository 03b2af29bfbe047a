import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["**/samples/**"],
    setupFiles: ["test/support/setup.ts"],
    reporters: ["default", ...(process.env.NO_SKIPS ? ["./test/support/no-skips.ts"] : [])],
    // These only catch a hang. Speed is the benchmark's business, never a test's.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: "100%",
  },
});
