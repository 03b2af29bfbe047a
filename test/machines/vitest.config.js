// `npm run test:machines`. These mount disks, which takes root, or take minutes, so `npm test` leaves them out and .ci/run adds them.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { SLOW_JAVA } from "../../vitest.config.js";

/** The tests of files, claims and git, which run again with their workspaces on a disk that ignores letter case. */
const ON_EXFAT = [
  "test/machines/exfat/*.machine.ts",
  "test/files/{changes,edits,reading,search,workspace}/*.test.ts",
  "test/tools/{files,pipeline}/*.test.ts",
  "test/project/{branches,checkpoint,claims,path-limits,whose-work}.test.ts",
  "test/project/landing/task-work.test.ts",
  "test/project/isolation/landing.test.ts",
  "test/git/*.test.ts",
];

/** These test how a reply is cut into pages and how git is started. */
const SAME_ON_ANY_DISK = ["**/paging.test.ts", "test/git/runner.test.ts"];

const root = join(import.meta.dirname, "../..");

export default defineConfig({
  test: {
    root,
    setupFiles: ["test/support/setup.ts"],
    reporters: ["default", ...(process.env.NO_SKIPS ? ["./test/support/no-skips.ts"] : [])],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Fewer than in `npm test`, since some of these start a dozen processes each.
    maxWorkers: availableParallelism() + 1,
    isolate: false,
    // Projects start in the order of their names. The long files go first, so that the short ones fill the end.
    projects: [
      { extends: true, test: { root, name: "machines", include: ["test/machines/*.machine.ts", ...SLOW_JAVA] } },
      {
        extends: true,
        test: {
          root,
          name: "on-exfat",
          include: ON_EXFAT,
          exclude: SAME_ON_ANY_DISK,
          globalSetup: ["test/machines/exfat/mount.ts"],
          setupFiles: ["test/machines/exfat/left-out.ts"],
        },
      },
    ],
  },
});
