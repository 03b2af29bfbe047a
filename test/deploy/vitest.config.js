import { join } from "node:path";
import { defineConfig } from "vitest/config";

// `npm run test:deploy`. These install large programs and build an image, so `npm test` leaves them out.
export default defineConfig({
  test: {
    root: join(import.meta.dirname, "../.."),
    include: ["test/deploy/*.deploy.ts"],
    setupFiles: ["test/support/setup.ts"],
    reporters: ["verbose"],
    fileParallelism: false,
    testTimeout: 1_200_000,
    hookTimeout: 1_200_000,
  },
});
