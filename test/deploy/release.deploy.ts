import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { npmPackage } from "../../scripts/outside-tools.js";
import { VERSION } from "../../src/base/installation.js";
import { connectOverStdio } from "../support/client.js";
import { temporaryFolder } from "../support/folder.js";
import { MAIN, Site } from "../support/site.js";
import { program, run } from "./programs.js";

const bundle = (...args: string[]) => run(process.execPath, ["scripts/bundle.js", ...args]);

test("the bundle unpacks and serves as its manifest says, and server.json describes it", async () => {
  const out = temporaryFolder();
  const file = `baton-mcp-${VERSION}.mcpb`;
  await bundle("--out", out.root, "--name", "com.example/baton", "--url", `https://example.com/${file}`);
  const mcpb = join(npmPackage("@anthropic-ai/mcpb", "2.1.2"), "dist/cli/cli.js");
  await run(process.execPath, [mcpb, "unpack", out.path(file), out.path("unpacked")]);
  expect(readdirSync(out.path("unpacked/node_modules/@vscode"))).toEqual(
    expect.arrayContaining(["ripgrep-darwin-arm64", "ripgrep-win32-x64", "ripgrep-linux-x64"]),
  );

  const site = new Site({ files: { "a.py": "def needle(): pass\n" }, env: { WORKSPACE_ROOT: undefined } });
  const manifest = JSON.parse(out.read("unpacked/manifest.json"));
  const answers = {
    __dirname: out.path("unpacked"),
    "user_config.folder": site.root,
    "user_config.read_only": "false",
  };
  const fill = (_key: string, value: any) =>
    value.replace?.(/\$\{(.+?)\}/, (_: string, name: string) => answers[name]) ?? value;
  const { args, env } = JSON.parse(JSON.stringify(manifest.server.mcp_config), fill);
  const client = await connectOverStdio({ command: process.execPath, args, env: { ...site.env, ...env } }, 2025);
  expect(await client.toolNames()).toEqual(manifest.tools.map(({ name }: any) => name));
  expect((await client.ok("search_files", { query: "needle" })).matches).toMatchObject([{ path: "a.py" }]);
  expect((await client.ok("read_file", { path: "a.py", view: "outline" })).content).toContain("needle");
  await client.ok("write_file", { path: "b.txt", content: "b" });
  expect(site.read("b.txt")).toBe("b");

  const [fromNpm, asBundle] = JSON.parse(out.read("server.json")).packages;
  expect(asBundle.fileSha256).toBe(createHash("sha256").update(out.bytes(file)).digest("hex"));
  const given = fromNpm.packageArguments.map(({ name }: any) => name ?? site.root);
  const started = await connectOverStdio({ command: process.execPath, args: [MAIN, ...given], env: site.env }, 2025);
  expect((await started.ok("read_file", { path: "b.txt" })).content).toBe("b");
});

test("a name or an address that the registry would refuse stops the script", async () => {
  await expect(bundle("--name", "baton")).rejects.toThrow(/must look like io\.github/);
  await expect(bundle("--name", "com.example/baton", "--url", "baton.mcpb")).rejects.toThrow(/https address/);
});

test("actionlint accepts the workflow", async () => {
  expect(await run(program("actionlint"), [".github/workflows/test.yml"])).toBe("");
});
