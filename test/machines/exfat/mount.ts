// The global setup of the tests on exFAT, a real disk that ignores letter case. It mounts one at TEST_DISK.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    /** Why there is no such disk, if there is none. */
    noExfat?: string;
  }
}

/** The image is sparse, so this takes no space. */
const DISK_BYTES = 8 * 1024 ** 3;

const run = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" });

export default function setup(project: TestProject) {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), "baton-exfat-")));
  const [image, disk] = [join(folder, "image"), join(folder, "disk")];
  const lastSteps: (() => unknown)[] = [() => rmSync(folder, { recursive: true })];
  try {
    if (process.platform !== "linux" || process.getuid?.() !== 0) throw new Error("that takes root on Linux");
    // exfat-fuse serves one request at a time, so each flush to a real disk would hold up all the tests.
    run("mount", "-t", "tmpfs", "tmpfs", folder);
    lastSteps.unshift(() => run("umount", "--lazy", folder));
    mkdirSync(disk);
    writeFileSync(image, "");
    truncateSync(image, DISK_BYTES);
    run("mkfs.exfat", image);
    const device = run("losetup", "--find", "--show", image).trim();
    lastSteps.unshift(() => run("losetup", "--detach", device));
    run("mount.exfat-fuse", device, disk);
    lastSteps.unshift(() => run("umount", "--lazy", disk));
    project.config.env = { ...project.config.env, TEST_DISK: disk };
  } catch (error) {
    project.provide(
      "noExfat",
      `exFAT could not be mounted with exfatprogs and exfat-fuse: ${(error as Error).message}`,
    );
  }
  return () => lastSteps.forEach((step) => step());
}
