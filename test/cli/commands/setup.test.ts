import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join, posix } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { settingsFor } from "../../../src/cli/projects/settings.js";
import { loadSettings } from "../../../src/cli/settings/settings.js";
import { install, type InstallRequest } from "../../../src/cli/setup/install.js";
import { TOOLCHAINS } from "../../../src/cli/setup/toolchains.js";
import { connectOverStdio } from "../../support/client.js";
import { cleanUp } from "../../support/clean-up.js";
import { findings } from "../../support/doctor.js";
import { Folder, temporaryFolder } from "../../support/folder.js";
import { needsPosix } from "../../support/programs.js";
import { Site } from "../../support/site.js";
import { listenOnLoopback } from "../../support/tls.js";

beforeEach((context) => {
  needsPosix(context);
  const progress = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  cleanUp(() => progress.mockRestore());
});

const CONTENTS = {
  "lib/jvm": { release: 'JAVA_VERSION="25.0.2"' },
  "libexec/jdtls": { "plugins/org.eclipse.equinox.launcher_1.jar": "" },
  "opt/maven": { "bin/mvn": "" },
};

/** Small files on loopback, packed and published as Java's toolchain says of the real ones. */
async function makers(site = new Site()) {
  const served = new Map<string, Buffer | string>();
  const asked: string[] = [];
  const hooks = { send: (_name: string, response, body) => void response.end(body) };
  const port = await listenOnLoopback(
    createServer(({ url }, response) => {
      const name = url!.slice(1);
      asked.push(name);
      response.statusCode = served.has(name) ? 200 : 404;
      hooks.send(name, response, served.get(name));
    }),
  );
  const archives = TOOLCHAINS.java.archives!.map((archive) => {
    const { unpack, target, checksum } = archive;
    const name = posix.basename(archive.url);
    const { root } = temporaryFolder();
    if (unpack) new Folder(join(root, unpack)).write(CONTENTS[target]);
    const bytes = unpack ? execFileSync("tar", ["-cz", "-f", "-", "-C", root, unpack.split("/")[0]!]) : name;
    const sum = hash(checksum.algorithm, bytes);
    served.set(name, bytes);
    if ("suffix" in checksum) served.set(name + checksum.suffix, name.includes("JDK") ? `${sum}  ${name}\n` : sum);
    const url = `http://127.0.0.1:${port}/${name}`;
    return { ...archive, url, checksum: "pinned" in checksum ? { ...checksum, pinned: sum } : checksum };
  });
  const setupFolder = site.outside.path("home/.cache/baton");
  const setUp = (more: Partial<InstallRequest> = {}) =>
    install({
      setupFolder,
      language: "java",
      toolchain: { ...TOOLCHAINS.java, archives },
      mayUseConda: false,
      environment: site.env,
      signal: new AbortController().signal,
      ...more,
    });
  const upgrade = { toolchain: { ...TOOLCHAINS.java, archives, packages: ["newer"] } };
  const nameOf = (pattern: RegExp) => [...served.keys()].find((name) => pattern.test(name))!;
  const settings = (more = {}) =>
    loadSettings({ environment: { ...site.env, ...more }, envFile: site.envFile, configFile: site.configFile });
  return { site, served, asked, hooks, setupFolder, setUp, upgrade, nameOf, settings };
}

test("the makers' archives are installed once, and Baton then finds them with no setting", async () => {
  const { site, asked, setUp, settings } = await makers();
  const { folder } = await setUp();
  const downloads = asked.length;
  expect(await setUp()).toEqual({ folder, isNew: false });
  expect(asked).toHaveLength(downloads);

  expect((await findings(site, { TOOLSETS: "code" }))["Language java"]!.detail).toContain(folder);
  const { config, hostEnvironment, runReadable } = settings({ PATH: "/mine" });
  expect(config.java.jacoco!.map((jar) => readFileSync(jar, "utf8")).join()).toMatch(/agent.*runtime.*ant.*nodeps/);
  expect(hostEnvironment.PATH).toBe(`/mine:${folder}/lib/jvm/bin:${folder}/opt/maven/bin`);
  expect(runReadable).toEqual([folder]);
});

test("the operator's settings win, and a Maven repository is shown read-only just to offline builds", async () => {
  const config = { java: { junit: "/my.jar" }, languageServers: { java: { home: "/mine" } } };
  const { site, setUp, settings } = await makers(new Site({ config }));
  expect(settings().config.java.mavenRepository).toBeUndefined();
  await setUp();
  expect(settings().config).toMatchObject({
    java: { junit: ["/my.jar"], mavenRepository: site.outside.path("home/.m2/repository") },
    languageServers: config.languageServers,
  });
  for (const more of [{ RUN_NETWORK: "on" }, { RUN_SANDBOX: "off" }, { RUN_WRITABLE: site.outside.path("home/.m2") }]) {
    expect(settings(more).config.java.mavenRepository).toBeUndefined();
  }
  expect(() => settings({ RUN_WRITABLE: site.outside.path("home/.cache") })).toThrow(/replace the tools/);
});

test("a failed upgrade names its cause, and leaves the earlier installation as it was", async () => {
  const { served, hooks, setupFolder, setUp, upgrade, nameOf } = await makers();
  await setUp();
  const before = new Folder(setupFolder).tree();
  const stop = new AbortController();
  const cases: [file: RegExp, answer: (response) => void, error: RegExp][] = [
    [/^jdt-.*gz$/, (response) => response.end("other"), /jdt-.* does not match its sha256/],
    [/nodeps.jar$/, (response) => response.end("other"), /nodeps.jar does not match its sha1/],
    [/sha512$/, (response) => response.end(""), /does not match its sha512/],
    [/sha256.txt$/, (response) => response.writeHead(404).end(), /sha256.txt: the server answered 404/],
    [/bin.tar.gz$/, (response) => response.write("part", () => response.destroy()), /Cannot download .*bin.tar.gz/],
    [/runtime.jar$/, (response) => response.write("part", () => stop.abort()), /^Stopped/],
  ];
  for (const [file, answer, error] of cases) {
    hooks.send = (name, response, body) => (file.test(name) ? answer(response) : response.end(body));
    await expect(setUp({ ...upgrade, signal: stop.signal })).rejects.toThrow(error);
    expect(new Folder(setupFolder).tree()).toEqual(before);
  }
  served.set(nameOf(/JDK.*gz$/), "no archive").set(nameOf(/sha256.txt$/), hash("sha256", "no archive"));
  await expect(setUp(upgrade)).rejects.toThrow(/tar failed/);
  expect(new Folder(setupFolder).tree()).toEqual(before);
});

test("a repeat mends a damaged installation, and clears away all but another process's work", async () => {
  const { setupFolder, setUp } = await makers();
  const damaged = await setUp();
  rmSync(join(damaged.folder, "opt"), { recursive: true });
  const [killed, atWork] = ["java-99999999-abcdefgh", `java-${process.ppid}-abcdefgh`];
  new Folder(setupFolder).write({ [`${killed}/part`]: "", [`${atWork}/part`]: "", "java-17-openjdk/mine": "" });
  const { folder } = await setUp();
  expect(existsSync(join(folder, "opt/maven/bin/mvn"))).toBe(true);
  expect(readdirSync(setupFolder).sort()).toEqual(
    [posix.basename(folder), atWork, "java-17-openjdk", "java.json"].sort(),
  );
});

test("a further project has the installed tools beside its own configuration, also over stdio", async () => {
  const { site, setUp, settings } = await makers();
  const { folder } = await setUp();
  const own = { scripts: { greet: "echo hello" }, java: { libraries: "/a.jar" } };
  site.outside.write({ "web/": "", "web.json": JSON.stringify(own) });
  const [root, configFile] = [site.outside.path("web"), site.outside.path("web.json")];
  const { config } = settingsFor(settings(), { name: "web", root, configFile, isFirst: false });
  expect(config.java).toMatchObject({ libraries: ["/a.jar"], junit: [expect.stringContaining(folder)] });

  expect(await site.command("project", "add", root, "--config", configFile)).toMatchObject({ exitCode: 0 });
  const env = { ...site.env, TOOLSETS: "run" };
  const client = await connectOverStdio(
    { command: process.execPath, args: site.nodeArguments(root, "--stdio"), env },
    2025,
  );
  expect(JSON.stringify(await client.sdk.listTools())).toContain("greet");
});

function standIn(site: Site, name: string, script: string) {
  const path = site.outside.write({ [`bin/${name}`]: `#!/bin/sh\n${script}` }).path(`bin/${name}`);
  chmodSync(path, 0o755);
  return path;
}

test("a conda is preferred, also one that only its shell function knows, and its failure is quoted", async () => {
  const { site, asked, setUp } = await makers();
  const environment = { CONDA_EXE: standIn(site, "conda", 'echo "refused $*" >&2; exit 1') };
  await expect(setUp({ mayUseConda: true, environment })).rejects.toMatchObject({
    message: expect.stringMatching(/refused create .* --override-channels --channel conda-forge .*jdtls=1\.57/),
    suggestion: expect.stringContaining("--no-conda"),
  });
  standIn(site, "conda", "exit 0");
  await expect(setUp({ mayUseConda: true, environment })).rejects.toThrow(/ended without lib\/jvm/);
  expect(asked).toEqual([]);
});

test("the command installs with an npm from outside the workspace, and prints how to start", async () => {
  const site = new Site({ files: { "node_modules/.bin/npm": "#!/bin/sh\nexit 1" } });
  chmodSync(site.path("node_modules/.bin/npm"), 0o755);
  standIn(
    site,
    "npm",
    'mkdir -p "$3/node_modules/pyright" && echo "$*" > "$3/node_modules/pyright/langserver.index.js"',
  );
  site.env.PATH = `${site.path("node_modules/.bin")}:${site.outside.path("bin")}:${site.env.PATH}`;
  const { stdout, stderr, exitCode } = await site.command("setup", "python");
  expect({ stderr, exitCode }).toEqual({ stderr: expect.stringContaining("Installing pyright@"), exitCode: 0 });
  const [, TOOLSETS, root] = /^ {2}TOOLSETS=(\S+) baton (\S+)$/m.exec(stdout)!;
  expect(root).toBe(site.root);
  const server = (await findings(site, { TOOLSETS }))["Language python"]!.detail;
  expect(readFileSync(server, "utf8")).toMatch(/--ignore-scripts .*pyright@1\.1\.414/);
});
