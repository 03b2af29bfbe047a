import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { beforeEach, describe, expect, test } from "vitest";
import { openSandbox, sandboxParts } from "../../../src/cli/wiring/sandbox.js";
import { trustedPath } from "../../../src/execution/sandbox/environment.js";
import { startBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { temporaryFolder } from "../../support/folder.js";
import { needsSandbox, processesNamed } from "../../support/sandbox.js";
import { OWNER_TOKEN } from "../../support/site.js";

beforeEach(needsSandbox);

async function open(options = {}) {
  const site = await startBaton(options);
  const core = { ...site.inside, workspace: site.inside.project.workingCopy.workspace };
  const sandbox = await openSandbox(core);
  cleanUp(() => sandbox.close());
  const start = (line, confinement?) => sandbox.start("sh", ["-c", `exec 2>&1; ${line}`], confinement);
  const sh = async (line, confinement?) => {
    const program = await start(line, confinement);
    let output = "";
    for (const stream of [program.child.stdout, program.child.stderr]) stream.on("data", (text) => (output += text));
    return { ...(await program.exited), output, overran: program.overran() };
  };
  return { site, core, sandbox, start, sh };
}

const fetchFrom = (port) =>
  `node -e 'fetch("http://127.0.0.1:${port}").then(r => r.text()).then(console.log, e => console.log(e.cause.code))'`;

describe("files", () => {
  test("the workspace is writable, and nothing else is kept", async () => {
    const { site, sh } = await open({ files: { "a.txt": "one" } });
    expect(await sh("cat a.txt; echo two > b.txt; echo three > ../c.txt")).toMatchObject({
      exitCode: 0,
      output: "one",
    });
    expect(site.tree()).toEqual({ "a.txt": "one", "b.txt": "two\n" });
    expect(site.outside.exists("c.txt")).toBe(false);
  });

  test("what lies outside the root is out of sight, by name and through a link", async () => {
    const { site, sh } = await open({ files: { way: { link: "../private.txt" } } });
    site.outside.write({ "private.txt": "marker", "home/notes.txt": "marker" });
    const { output } = await sh(`cat ../private.txt way ~/notes.txt; ls ${site.stateFolder}`);
    expect(output.match(/No such file/g)).toHaveLength(4);
  });

  test("the state folder and the settings stay hidden within a folder that the owner opened", async () => {
    const { site, sh } = await open({ config: { scripts: { marker: "true" } } });
    site.outside.write({ "shown.txt": "shown" });
    const { output } = await sh("cat ../shown.txt ../config.json; ls ../state", { readable: [site.outside.root] });
    expect(output).toBe("shown# Baton hides this file from commands.\n");
  });

  test("secret and protected files cannot be read, changed, uncovered or moved out from under their cover", async () => {
    const files = { ".env": "marker", "a/b/key.pem": "marker", ".ssh/id": "marker", "hr/pay.csv": "marker" };
    const { site, sh } = await open({
      files: { ...files, ".env.example": "open" },
      env: { PROTECTED_PATHS: "hr/*.csv" },
    });
    await sh(
      "umount .env; echo x > .env; rm -rf .ssh; ln .env copy; mv hr moved; mv a node_modules; mv a/b a/node_modules",
    );
    const { output } = await sh("grep -r . .");
    expect(output).toContain("open");
    expect(output).not.toContain("marker");
    expect(site.tree()).toMatchObject(files);
  });

  test("Baton's own settings stay hidden where it is installed as a package of the project", async () => {
    const { site, core } = await open({ files: { "node_modules/baton-mcp/.env": "marker" } });
    const settings = { ...core.settings, settingsFiles: [site.path("node_modules/baton-mcp/.env")] };
    const sandbox = await openSandbox({ ...core, settings });
    const { child } = await sandbox.start("cat", ["node_modules/baton-mcp/.env"]);
    expect((await child.stdout.toArray()).join("")).toMatch(/^# Baton hides/);
  });

  test("installed packages keep their certificates, and can be removed", async () => {
    const { sh } = await open({ files: { "node_modules/p/ca.pem": "public" } });
    expect(await sh("cat node_modules/p/ca.pem && rm -r node_modules")).toMatchObject({
      exitCode: 0,
      output: "public",
    });
  });

  test("a secret beside the packages is hidden, and so is what the operator protects within one", async () => {
    const { sh } = await open({
      files: {
        "node_modules/.env": "marker",
        "node_modules/ours/config/licence.txt": "marker",
        "venv/site-packages/ours/.env": "marker",
        "node_modules/p/rates.csv": "public",
      },
      env: { PROTECTED_PATHS: "*.csv,node_modules/ours/config,**/site-packages/**/.env" },
    });
    const { output } = await sh("grep -r . node_modules venv");
    expect(output).toContain("public");
    expect(output).not.toContain("marker");
  });

  test("every repository is readable and not writable, and shows no credential", async () => {
    const { site, sh } = await open({ files: { "vendor/lib/a": "" } });
    for (const folder of [".", "vendor/lib"]) execFileSync("git", ["init", "-q", "--template=", site.path(folder)]);
    execFileSync("git", ["-C", site.root, "remote", "add", "origin", "https://me:marker@example.invalid/r.git"]);
    const { output } = await sh(
      "for g in .git vendor/lib/.git; do mkdir $g/hooks; echo x >> $g/config; mv $g $g.old; done; git remote -v",
    );
    expect(output.match(/Read-only file system|busy/g)).toHaveLength(6);
    expect(output).toContain("https://example.invalid/r.git");
    expect(site.exists(".git/hooks") || site.exists("vendor/lib/.git/hooks")).toBe(false);
  });

  test("a root with no repository cannot be given one", async () => {
    const { site, sh } = await open();
    expect((await sh("mkdir -p .git/hooks")).output).toContain("Read-only file system");
    expect(site.exists(".git")).toBe(false);
  });

  test("a folder on the PATH is not trusted if a link leads from it into the workspace", async () => {
    const links = temporaryFolder();
    const { site, core } = await open({ env: { PATH: `${links.path("project/.venv/bin")}:${links.root}` } });
    links.write({ project: { link: site.root } });
    expect(trustedPath(sandboxParts(core)).PATH).toBe(`${links.root}:/usr/bin:/bin`);
  });

  test("a program cannot move to a namespace of its own", async (context) => {
    const trial = spawnSync("bwrap", ["--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "true"]);
    if (trial.status !== 0) context.skip("this system cannot forbid nested namespaces");
    const { sh } = await open();
    for (const network of ["private", "shared"]) {
      expect((await sh("unshare --user true", { network })).output).toContain("unshare failed");
    }
  });

  test("read-only mounts and a read-only workspace hold, and more folders can be opened", async () => {
    const [docs, cache] = [temporaryFolder({ "a.md": "text", ".env": "marker" }), temporaryFolder()];
    const { site, sh } = await open({ env: { MOUNTS: `docs=${docs.root}:ro` } });
    const line = `cat ${docs.root}/a.md ${docs.root}/.env; touch ${docs.root}/b here ${cache.root}/kept`;
    const { output } = await sh(line, { readOnlyWorkspace: true, writable: [cache.root] });
    expect(output).toMatch(/^text# Baton hides/);
    expect([docs.exists("b"), site.exists("here"), cache.exists("kept")]).toEqual([false, false, true]);
  });

  test("a toolchain on the PATH works from the home folder, and an ordinary folder there stays hidden", async () => {
    const home = temporaryFolder({
      ".nvm/v1/include/node/": "",
      ".nvm/v1/bin/tool": "#!/bin/sh\necho found",
      "work/bin/": "",
      "work/notes": "marker",
    });
    chmodSync(home.path(".nvm/v1/bin/tool"), 0o755);
    const PATH = `${home.path(".nvm/v1/bin")}:${home.path("work/bin")}:/usr/bin:/bin`;
    const { sh } = await open({ env: { HOME: home.root, PATH } });
    expect((await sh("tool; ls -A ~")).output).toBe("found\n.nvm\n");
  });
});

test("the server's environment is withheld, but for the names that the owner lists", async () => {
  const { sh } = await open({ env: { PRIVATE: "marker", SHARED: "passed", RUN_ENV: "SHARED" } });
  const { output } = await sh("env; cat /proc/[0-9]*/environ");
  expect(output).toContain("SHARED=passed");
  expect(output).not.toContain("marker");
  expect(output).not.toContain(OWNER_TOKEN);
});

describe("network", () => {
  test.each([
    ["false", "ECONNREFUSED\n"],
    ["true", "hello\n"],
  ])("with RUN_NETWORK=%s a server of the host answers %j", async (RUN_NETWORK, answer) => {
    const server = createServer((_, response) => response.end("hello")).listen(0, "127.0.0.1");
    cleanUp(() => server.close());
    await once(server, "listening");
    const { sh } = await open({ env: { RUN_NETWORK } });
    for (const network of ["private", "shared"]) {
      expect((await sh(fetchFrom((server.address() as any).port), { network })).output).toBe(answer);
    }
  });

  test("programs that share a loopback reach each other, and a private one does not", async () => {
    const { start, sh } = await open();
    const line = `node -e 'const s = http.createServer((q, r) => r.end("hi")).listen(0, () => console.log(s.address().port))'`;
    const server = await start(line, { network: "shared" });
    const port = Number(await once(server.child.stdout, "data"));
    expect((await sh(fetchFrom(port), { network: "shared" })).output).toBe("hi\n");
    expect((await sh(fetchFrom(port))).output).toBe("ECONNREFUSED\n");
  });
});

describe("processes", () => {
  test("a stop lets the program tidy up", async () => {
    const { site, start } = await open();
    const program = await start("trap 'echo tidy > done; exit' TERM; echo ready; sleep 100 & wait");
    await once(program.child.stdout, "data");
    await program.stop(30_000);
    expect(site.read("done")).toBe("tidy\n");
  });

  test("a stop ends children that ignore SIGTERM or have left the session", async () => {
    const word = randomUUID();
    const { start } = await open();
    const program = await start(`trap '' TERM; setsid sh -c 'echo ready; sleep 100; : ${word}' & wait`);
    await once(program.child.stdout, "data");
    expect(processesNamed(word)).toBeGreaterThan(1);
    await program.stop(50);
    await expect.poll(() => processesNamed(word), { timeout: 30_000 }).toBe(0);
  });

  test("a stop that comes while the sandbox is being set up leaves nothing behind", async () => {
    const word = randomUUID();
    const { start } = await open();
    for (let round = 0; round < 10; round++) {
      await (await start(`sleep 100; : ${word}`, { oneOutput: round % 2 === 0 })).stop(50);
    }
    await expect.poll(() => processesNamed(word), { timeout: 30_000 }).toBe(0);
  });

  test("a program inherits no open file, and has the kernel's limit on processes", async () => {
    const { sh } = await open({ env: { RUN_MAX_PROCESSES: "10" } });
    const { output } = await sh("ls /proc/$$/fd; grep processes /proc/self/limits", { oneOutput: true });
    expect(output).toMatch(/^0\n1\n2\nMax processes +80 /);
  });

  test("too many processes end the program", async () => {
    const { sh } = await open({ env: { RUN_MAX_PROCESSES: "10" } });
    expect(await sh("for i in $(seq 20); do sleep 100 & done; wait")).toMatchObject({ exitCode: null, overran: true });
  });
});
