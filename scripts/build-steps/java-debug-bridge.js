// The debugger's bridge ships as source, so that building Baton needs no JDK.
import { cpSync } from "node:fs";
import { join } from "node:path";

export default function copyJavaDebugBridge({ root, dist }) {
  cpSync(join(root, "src/execution/debug/java/bridge"), join(dist, "execution/debug/java/bridge"), { recursive: true });
}
