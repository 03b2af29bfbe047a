import { beforeEach, describe, expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";
import { temporaryFolder } from "../../support/folder.js";
import { needsSandbox } from "../../support/sandbox.js";
import { startProject } from "./project.js";

beforeEach(needsSandbox);

const withHooks = (hooks, files = {}) =>
  startProject({ files, config: { hooks }, env: { TOOLSETS: "files,git,handoff" } });
const inputOf = (notes) => JSON.parse(/says: (.*)/.exec(notes.join("\n"))![1]!);

describe("before a change", () => {
  test("a hook gets the matching files as JSON, and what it prints is a note", async () => {
    const { builder } = await withHooks({ beforeChange: [{ command: "cat", glob: "*.ts" }] });
    const edits = ["src/a.ts", "b.md"].map((path) => ({ op: "write", path, content: "text" }));
    expect(inputOf((await builder.ok("edit_files", { edits })).notes)).toEqual({
      event: "beforeChange",
      tool: "edit_files",
      principal: "builder",
      role: "builder",
      agent: "ada",
      dryRun: false,
      files: [{ path: "src/a.ts", kind: "file", action: "created", content: "text" }],
    });
  });

  test("a refusal holds against force, and against moving the folder around the file", async () => {
    const hook = { name: "frozen", command: "echo Frozen until May. >&2; exit 1", glob: "api/v1/*.json" };
    const { baton, builder } = await withHooks({ beforeChange: [hook] }, { "api/v1/a.json": "{}" });
    const error = await builder.fails("write_file", { path: "api/v1/a.json", content: "[]", force: true });
    expect(error).toMatchObject({ code: "FORBIDDEN", message: expect.stringMatching(/frozen.*Frozen until May/) });
    expect((await builder.fails("move_file", { source: "api", destination: "old" })).code).toBe("FORBIDDEN");
    await builder.ok("write_file", { path: "other.json", content: "[]" });
    expect(baton.tree()).toEqual({ "api/v1/a.json": "{}", "other.json": "[]" });
  });

  test.each(["api/v1/*.json", "*.json"])("the glob %s guards a folder in another letter case too", async (glob) => {
    const { builder } = await withHooks({ beforeChange: [{ command: "exit 1", glob }] }, { "API/v1/a.json": "{}" });
    expect((await builder.fails("move_file", { source: "API", destination: "old" })).code).toBe("FORBIDDEN");
  });

  test.each([
    ["trap '' TERM; sleep 100", 0.2, "did not end"],
    ["kill -SEGV $$", 30, "crashed"],
    ["no-such-program", 30, "crashed"],
    ["yes", 30, "printed too much"],
  ])("a hook that does `%s` lets nothing through", async (command, timeoutSeconds, words) => {
    const { baton, builder } = await withHooks({ beforeChange: [{ command, timeoutSeconds }] });
    const error = await builder.fails("write_file", { path: "a.txt", content: "" });
    expect(error).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining(words) });
    expect(baton.tree()).toEqual({});
  });
});

describe("a formatter", () => {
  const upper = { command: "tr a-z A-Z", glob: "*.txt" };

  test("rewrites within the same change, and leaves an undo alone", async () => {
    const { baton, builder } = await withHooks({ format: [upper] }, { "a.txt": "old\n" });
    const { changeId, diff } = await builder.ok("str_replace", { path: "a.txt", old_str: "old", new_str: "new" });
    expect([baton.read("a.txt"), diff]).toEqual(["NEW\n", expect.stringContaining("+NEW")]);
    expect((await builder.ok("history")).changes).toHaveLength(1);
    await builder.ok("undo", { changeId });
    expect(baton.read("a.txt")).toBe("old\n");
  });

  test("gets UTF-8 and the file's name as data, and the file keeps its encoding", async () => {
    const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
    const path = "-$(id) a.txt";
    const format = [{ command: 'cat; printf %s "$BATON_FILE"' }, upper];
    const { baton, builder } = await withHooks({ format }, { [path]: utf16("é old\r\n") });
    await builder.ok("str_replace", { path, old_str: "old", new_str: "new" });
    expect(baton.bytes(path)).toEqual(utf16("é NEW\r\n./-$(ID) A.TXT"));
  });

  test("and a guard read a file in DEFAULT_ENCODING", async () => {
    const hooks = { format: [{ command: "tr -s ' '" }], beforeChange: [{ command: "cat" }] };
    const files = { "a.txt": Buffer.from([0xc4, 0xe0, 0x20, 0x20, 0x31]) };
    const { builder } = await startProject({ files, config: { hooks }, env: { DEFAULT_ENCODING: "windows-1251" } });
    const { notes } = await builder.ok("str_replace", { path: "a.txt", old_str: "1", new_str: "2" });
    expect(inputOf(notes).files[0].content).toBe("Да 2");
  });

  test.each([
    "echo half; exit 2",
    "true",
    "echo $BATON_FILE 12ms",
    "echo 1 file left unchanged",
    "sleep 100",
    String.raw`printf '\377'`,
  ])("that does `%s` costs no text", async (command) => {
    const { baton, builder } = await withHooks({ format: [{ command, timeoutSeconds: 0.5 }] });
    const { notes } = await builder.ok("write_file", { path: "a.txt", content: "mine\n" });
    expect([baton.read("a.txt"), notes.join()]).toEqual(["mine\n", expect.stringContaining("was not formatted")]);
  });
});

describe("after a change", () => {
  const inPlace = { command: 'sed -i "s/  */ /g" "$@"', glob: "*.txt" };

  test("a hook hears of it, and its failure is only a note", async () => {
    const afterChange = [{ command: "echo No. >&2; false" }, { command: "cat > ../heard.json", sandbox: false }];
    const { baton, builder } = await withHooks({ afterChange });
    const { changeId, notes } = await builder.ok("write_file", { path: "a.txt", content: "x" });
    expect(notes.join()).toMatch(/The change stands.*No\./);
    expect(baton.tree()).toEqual({ "a.txt": "x" });
    expect(JSON.parse(baton.outside.read("heard.json"))).toMatchObject({
      changeId,
      mayRewrite: true,
      files: [{ path: "a.txt" }],
    });
  });

  test.each([true, false])("a rewrite in place is part of the same change, with sandbox %s", async (sandbox) => {
    const { baton, builder } = await withHooks({ afterChange: [{ ...inPlace, sandbox }] }, { "a.txt": "old  old\n" });
    const edits = ["a.txt", "new/-b c.txt"].map((path) => ({ op: "write", path, content: "x   y\n" }));
    const reply = await builder.ok("edit_files", { edits, requestId: "r" });
    expect(baton.tree()).toEqual({ "a.txt": "x y\n", "new/-b c.txt": "x y\n" });
    expect(reply.diff).toContain("-old  old\n+x y\n");
    expect(await builder.ok("edit_files", { edits, requestId: "r" })).toEqual(reply);
    expect((await builder.ok("history")).changes).toMatchObject([{ changeId: reply.changeId }]);

    const next = await builder.ok("write_file", { path: "a.txt", content: "x    y\n" });
    expect(next.files).toEqual([reply.files[0]]);
    expect((await builder.ok("read_file", { path: "a.txt" })).hash).toBe(next.files[0].hash);
    await builder.ok("undo", { changeId: reply.changeId });
    expect(baton.tree()).toEqual({ "a.txt": "old  old\n" });
  });

  test("a formatter that is kept outside the workspace and reads the JSON joins the change too", async () => {
    const folder = temporaryFolder({
      "my hooks/upper.cjs": `const fs = require("node:fs");
        for (const { path } of JSON.parse(fs.readFileSync(0, "utf8")).files)
          fs.writeFileSync(path, fs.readFileSync(path, "utf8").toUpperCase());
        console.log(fs.readdirSync(__dirname).join());`,
      "my hooks/private.txt": "",
    });
    const command = `node --no-warnings "${folder.path("my hooks/upper.cjs")}"`;
    const { baton, builder } = await withHooks({ afterChange: [{ command, glob: "*.txt" }] }, { "a.txt": "old\n" });
    const { changeId, diff, notes } = await builder.ok("str_replace", {
      path: "a.txt",
      old_str: "old",
      new_str: "new",
    });
    expect([baton.read("a.txt"), diff]).toEqual(["NEW\n", expect.stringContaining("-old\n+NEW")]);
    expect(notes).toContain("The hook afterChange[0] says: upper.cjs");
    expect((await builder.ok("history")).changes).toMatchObject([{ changeId }]);
    expect((await builder.ok("undo", { changeId })).notes.join()).toContain("may not rewrite files after this undo");
    expect(baton.read("a.txt")).toBe("old\n");
  });

  test("a slow rewrite overwrites no other edit, and one after an append is named", async () => {
    const command = 'text=$(tr -s " " < "$@"); sleep 0.1; echo "$text" > "$@"';
    const { baton, builder } = await withHooks({ afterChange: [{ command }] }, { "a.txt": "a\nb\nc\n" });
    const edit = (old_str) => builder.ok("str_replace", { path: "a.txt", old_str, new_str: `${old_str}  !` });
    await Promise.all(["a", "b", "c"].map(edit));
    expect(baton.read("a.txt")).toBe("a !\nb !\nc !\n");
    const { notes } = await builder.ok("write_file", { path: "a.txt", content: "d  !\n", mode: "append" });
    expect([baton.read("a.txt"), notes.join()]).toEqual([
      "a !\nb !\nc !\nd !\n",
      expect.stringContaining("rewrote a.txt"),
    ]);
  });

  test("a hook writes nothing for a credential with path limits", async () => {
    const { baton } = await withHooks({ afterChange: [{ command: "touch extra.txt" }] });
    const narrow = await baton.connect({ role: "builder", name: "narrow", paths: ["*.md"] });
    expect((await narrow.ok("write_file", { path: "a.md", content: "x" })).notes.join()).toContain("read-only");
    expect(baton.tree()).toEqual({ "a.md": "x" });
  });
});

test("a hook can refuse a commit and a checkpoint, or annotate them", async () => {
  const { builder } = await withHooks({ beforeCommit: [{ command: "! grep TODO a.ts && cat", glob: "*.ts" }] });
  await builder.ok("write_file", { path: "a.ts", content: "// TODO\n" });
  expect((await builder.fails("git_commit", { message: "Add a" })).message).toContain("// TODO");
  expect((await builder.fails("checkpoint", { summary: "Add a" })).code).toBe("FORBIDDEN");
  await builder.ok("write_file", { path: "a.ts", content: "export {};\n" });
  const { notes } = await builder.ok("git_commit", { message: "Add a" });
  expect(inputOf(notes)).toMatchObject({ event: "beforeCommit", message: "Add a", files: [{ path: "a.ts" }] });
});

test("a misspelt event stops the start", async () => {
  await expect(startBaton({ config: { hooks: { beforeChanges: [] } } })).rejects.toThrow("beforeChanges");
});
