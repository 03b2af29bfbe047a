import { chmod } from "node:fs/promises";
import { join } from "node:path";

/** A linked checkout runs dist/main.js directly, so a rebuild must not cost it the executable bit. */
export default function markExecutable({ dist }) {
  return chmod(join(dist, "main.js"), 0o755);
}
