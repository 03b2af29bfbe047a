import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { expect, test, vi } from "vitest";
import { withBytes } from "../../../src/files/reading/bytes.js";
import { Workspace } from "../../../src/files/workspace/workspace.js";
import { cleanUp } from "../../support/clean-up.js";
import { temporaryFolder } from "../../support/folder.js";

const TYPES = { ext4: 0xef53, NFS: 0x6969, FUSE: 0x65735546, "9p": 0x01021997, unknown: 1, unanswered: undefined };

/** A root on ext4, as the system's volume is, and a mount `share` on a file system of the given type. */
async function openWithShare(type: number | undefined) {
  const [root, share] = [temporaryFolder({ "a.txt": "root" }), temporaryFolder({ "a.txt": "share" })];
  const statfs = vi.spyOn(fs.promises, "statfs").mockImplementation(async (path) => {
    if (path !== share.root) return { type: TYPES.ext4 } as any;
    if (type === undefined) throw new Error("ENOSYS");
    return { type };
  });
  const synchronous = [vi.spyOn(fs, "openSync"), vi.spyOn(fs.realpathSync, "native")];
  syncBuiltinESMExports();
  cleanUp(() => {
    for (const spy of [statfs, ...synchronous]) spy.mockRestore();
    syncBuiltinESMExports();
  });
  const mounts = [{ name: "share", folder: share.root, readOnly: false }];
  const workspace = await Workspace.open({
    root: root.root,
    readOnly: false,
    mounts,
    protectedPaths: [],
    allowedSecrets: [],
  });
  statfs.mockClear();

  return async (name: string) => {
    const path = await workspace.resolve(name, "read");
    const text = await withBytes(workspace, path, async (bytes) => (await bytes.read(0, bytes.size)).toString());
    expect(statfs).not.toHaveBeenCalled();
    return { text, synchronous: synchronous.map(({ mock }) => mock.calls.some(([given]) => given === path.real)) };
  };
}

test.skipIf(process.platform === "win32").each(Object.entries(TYPES))(
  "each mount is read synchronously only if its file system is local: %s",
  async (kind, type) => {
    const read = await openWithShare(type);
    const isLocal = kind === "ext4";
    expect(await read("a.txt")).toEqual({ text: "root", synchronous: [true, true] });
    expect(await read("share/a.txt")).toEqual({ text: "share", synchronous: [isLocal, isLocal] });
  },
);
