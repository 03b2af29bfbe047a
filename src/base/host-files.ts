import type { Stats } from "node:fs";
import { access } from "node:fs/promises";

export function exists(hostPath: string): Promise<boolean> {
  return access(hostPath).then(
    () => true,
    () => false,
  );
}

/** Differs once a file has been written or replaced. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Pick<Stats, "ino" | "size" | "mtimeMs" | "ctimeMs">): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}
