import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Files that replace a module, which only works before anything has loaded it. */
export const MOCKING = ["test/server/auth/oauth/clients.test.ts"];

/** These start Maven or a debugged JVM again and again. `npm run test:machines` runs them. */
export const SLOW_JAVA = ["test/execution/{debug/*,code/maven,run/tests/java}.test.ts"];

export default defineConfig({
  test: {
    setupFiles: ["test/support/setup.ts"],
    reporters: ["default", ...(process.env.NO_SKIPS ? ["./test/support/no-skips.ts"] : [])],
    // These only catch a hang. Speed is the benchmark's business, never a test's.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000 } },
    // More than the cores, since many tests wait for a program or a disk.
    maxWorkers: availableParallelism() + 2,
    // Keeps the compiled source between runs, which is most of the time that one file's tests take.
    experimental: { fsModuleCache: true },
    projects: [
      // Loading the source anew for every file would take longer than most files' tests do.
      {
        extends: true,
        test: {
          name: "shared",
          isolate: false,
          include: ["test/**/*.test.ts", ...(process.platform === "win32" ? ["test/windows/*.windows.ts"] : [])],
          exclude: ["**/samples/**", ...MOCKING, ...SLOW_JAVA],
        },
      },
      { extends: true, test: { name: "isolated", include: MOCKING } },
    ],
  },
});
