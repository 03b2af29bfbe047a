import { expect, test } from "vitest";
import { sharedServer } from "./shared-server.js";

const server = sharedServer();
let made = 0;

/** Each file holds its own first name. */
function folderOf(names: string[]) {
  const folder = `move${++made}/`;
  server.baton.write(Object.fromEntries(names.map((name) => [folder + name, name])));
  const entries = () =>
    Object.entries(server.baton.tree()).filter(([path]) => path.startsWith(folder) && !path.endsWith("/"));
  return {
    folder,
    files: () => Object.fromEntries(entries().map(([path, text]) => [text, path.slice(folder.length)])),
  };
}

test.each<[string, string, Record<string, string>]>([
  [
    "img/*.jpeg",
    "img/*.jpg",
    { "img/a.b.jpeg": "img/a.b.jpg", "img/C.JPEG": "img/C.jpg", "img/d/e.jpeg": "img/d/e.jpeg" },
  ],
  ["*.{png,gif}", "out/*", { "a.png": "out/a.png", "$&.gif": "out/$&.gif", "c.txt": "c.txt" }],
  ["src/**/*.js", "lib/**/*.ts", { "src/a.js": "lib/a.ts", "src/b/c/d.js": "lib/b/c/d.ts" }],
  ["src/**/*.js", "flat/*.js", { "src/a.js": "flat/a.js", "src/b/c.js": "flat/c.js" }],
  ["*.bak", "*", { "a.txt.bak": "a.txt" }],
  ["IMG_?.{png,gif}", "out/*", { "IMG_1.png": "out/IMG_1.png", "IMG_10.png": "IMG_10.png" }],
  ["old/**", "new/**", { "old/a": "new/a", "old/b/c": "new/b/c" }],
  ["*/IMG_*-*.raw", "*/*/*.raw", { "a/IMG_24-1.raw": "a/24/1.raw" }],
  ["*/[id]/*.js", "*/[key]/*.js", { "a/[id]/p.js": "a/[key]/p.js", "a/i/p.js": "a/i/p.js" }],
])("%s moves to %s as one change", async (source, destination, moves) => {
  const { folder, files } = folderOf(Object.keys(moves));
  const before = files();
  const args = { source: folder + source, destination: folder + destination, requestId: folder };
  const { changeId } = await server.client.ok("move_file", args);
  expect(files()).toEqual(moves);
  expect((await server.client.ok("move_file", args)).changeId).toBe(changeId);
  await server.client.ok("undo", { changeId });
  expect(files()).toEqual(before);
});

test.each([
  ["*.txt", "all.md", false, "needs a *"],
  ["*.md", "*.txt", false, "No file matches"],
  ["*.txt", "*.csv", false, "b.csv"],
  ["**/*.txt", "out/*", true, "would share the name"],
  ["*.txt", "*.old.txt", true, "would take the name of"],
  ["e/*.txt", "e/*/x", true, 'stands for ".."'],
])("%s to %s is refused, and nothing moves", async (source, destination, overwrite, cause) => {
  const { folder, files } = folderOf(["a.txt", "a.old.txt", "b.txt", "b.csv", "d/a.txt", "e/...txt"]);
  const before = files();
  const args = { source: folder + source, destination: folder + destination, overwrite };
  expect((await server.client.fails("move_file", args)).message).toContain(cause);
  expect(files()).toEqual(before);
});

test.each([
  ["*", [expect.stringMatching(/stay: \w+\/old\/sub\./)]],
  ["**", undefined],
])("old/%s names the folders that it leaves", async (stars, notes) => {
  const { folder } = folderOf(["old/a", "old/sub/b"]);
  const args = { source: `${folder}old/${stars}`, destination: `${folder}new/${stars}` };
  expect((await server.client.ok("move_file", args)).notes).toEqual(notes);
});

test("a * after a source that is no glob gets a note", async () => {
  const { folder } = folderOf(["a.txt"]);
  const { text } = await server.client.call("move_file", { source: `${folder}a.txt`, destination: `${folder}out/*` });
  expect(text).toContain(process.platform === "win32" ? "Windows does not allow" : "part of the new name");
});

test("a copy takes ignored files of the folder that it names, and no secret", async () => {
  server.baton.write({ "logs/.gitignore": "*.log", "logs/a.log": "a", "logs/.env": "KEY=1" });
  const { files } = await server.client.ok("move_file", { source: "logs/*", destination: "kept/*", copy: true });
  expect(files.map(({ path }: any) => path)).toEqual(["kept/.gitignore", "kept/a.log"]);
  expect(server.baton.read("logs/a.log")).toBe("a");
});
