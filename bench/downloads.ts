import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const PEERS = ["@modelcontextprotocol/server-filesystem@2026.8.31", "mcp-proxy@6.7.19", "backlog.md@1.52.0"];
/** 20,835 files and 95 MB of JavaScript, TypeScript, JSON and Markdown. */
const SOURCES = [
  "@mui/material@7.3.2",
  "core-js@3.45.1",
  "date-fns@4.1.0",
  "effect@3.17.14",
  "es-abstract@1.24.0",
  "lodash@4.17.21",
  "rxjs@7.8.2",
  "three@0.180.0",
];

/** Not the temporary folder, which may be in memory, where a flush costs nothing. */
export const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "baton-bench");

export function run(cwd: string, command: string, ...args: string[]): string {
  return execFileSync(command, args, { cwd, encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "pipe"] });
}

export function commitAll(folder: string): void {
  const settings = ["user.name=bench", "user.email=bench@example.com", "commit.gpgSign=false", "gc.auto=0"];
  run(folder, "git", "init", "--quiet", "--initial-branch=main");
  run(folder, "git", "add", "--all", "--force");
  run(folder, "git", ...settings.flatMap((setting) => ["-c", setting]), "commit", "--quiet", "--message=Start");
}

/** A folder that is filled once, and again when its recipe changes. */
export function cached(name: string, recipe: unknown, fill: (folder: string) => void): string {
  const folder = join(
    CACHE,
    `${name}-${createHash("sha256").update(JSON.stringify(recipe)).digest("hex").slice(0, 8)}`,
  );
  if (existsSync(folder)) return folder;
  console.error(`Preparing ${folder}`);
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { recursive: true });
  fill(partial);
  renameSync(partial, folder);
  return folder;
}

export function peerProgram(name: "mcp-server-filesystem" | "mcp-proxy" | "backlog"): string {
  const peers = cached("peers", PEERS, (folder) => {
    run(folder, "npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", ...PEERS);
  });
  return join(peers, "node_modules", ".bin", name);
}

/** A git repository with one folder for each package, and nothing uncommitted. */
export function sourceTree(): string {
  return cached("tree", SOURCES, (folder) => {
    for (const archive of run(folder, "npm", "pack", "--silent", "--ignore-scripts", ...SOURCES)
      .trim()
      .split("\n")) {
      const name = archive.replace(/-[\d.]+\.tgz$/, "");
      mkdirSync(join(folder, name));
      run(folder, "tar", "--extract", "--strip-components=1", `--directory=${name}`, `--file=${archive}`);
      rmSync(join(folder, archive));
    }
    commitAll(folder);
  });
}
