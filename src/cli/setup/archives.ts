// Installs from the makers' own archives, where there is no conda.
import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { BatonError } from "../../base/errors.js";
import { IS_WINDOWS, systemProgram } from "../../base/process/windows.js";
import { formatBytes } from "../../base/wording.js";
import { reasonOf } from "../doctor/finding.js";
import { demandProgram, type InstallContext, runStep, TRY_AGAIN } from "./programs.js";
import { withProgress } from "./progress.js";

export interface Download {
  readonly url: string;
  /** The checksum itself, or the suffix of the file that the maker publishes beside the archive. */
  readonly checksum: { readonly algorithm: string } & ({ readonly pinned: string } | { readonly suffix: string });
  /** The folder within it that is wanted. Without one, the file is kept as it is. */
  readonly unpack?: string;
  /** Its place in the installation. */
  readonly target: string;
}

export async function installArchives(archives: readonly Download[], context: InstallContext): Promise<void> {
  // Windows' own tar reads zip files too, unlike the one that Git puts on the PATH.
  const tar = IS_WINDOWS ? systemProgram("tar.exe") : await demandProgram("tar", context);
  const scratch = join(context.folder, "download");
  const file = join(scratch, "archive");
  const unpacked = join(scratch, "unpacked");
  for (const archive of archives) {
    const target = join(context.folder, archive.target);
    for (const folder of [unpacked, dirname(target)]) await mkdir(folder, { recursive: true });
    await downloadChecked(archive, file, context.signal);
    if (archive.unpack !== undefined) {
      await runStep("  Unpacking", [tar, "-x", "--no-same-owner", "-f", file, "-C", unpacked], context);
    }
    await rename(archive.unpack === undefined ? file : join(unpacked, archive.unpack), target);
    await rm(scratch, { recursive: true });
  }
}

async function downloadChecked({ url, checksum }: Download, file: string, signal: AbortSignal): Promise<void> {
  const hash = createHash(checksum.algorithm);
  const expected = await withProgress(`Downloading ${url}`, async (report) => {
    await download(url, signal, async ({ body, headers }) => {
      const total = Number(headers.get("content-length"));
      let size = 0;
      await pipeline(async function* () {
        for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
          hash.update(chunk);
          report(formatBytes((size += chunk.length)) + (total > 0 ? ` of ${formatBytes(total)}` : ""));
          yield chunk;
        }
      }, createWriteStream(file));
    });
    return "pinned" in checksum ? checksum.pinned : download(url + checksum.suffix, signal, (reply) => reply.text());
  });
  // A checksum file may go on with the name of the archive.
  if (expected.trim().split(/\s/, 1)[0]?.toLowerCase() === hash.digest("hex")) return;
  throw new BatonError(
    "UNAVAILABLE",
    `${posix.basename(url)} does not match its ${checksum.algorithm} checksum.`,
    "Run the command again. If it fails again, something on the network changes downloads.",
  );
}

async function download<T>(url: string, signal: AbortSignal, read: (reply: Response) => Promise<T>): Promise<T> {
  try {
    const reply = await fetch(url, { signal });
    if (reply.ok) return await read(reply);
    await reply.body?.cancel();
    throw new Error(`the server answered ${reply.status}`);
  } catch (error) {
    const suggestion = `${TRY_AGAIN} Or install micromamba, which also works behind a proxy.`;
    throw new BatonError("UNAVAILABLE", `Cannot download ${url}: ${reasonOf(error)}.`, suggestion);
  }
}
