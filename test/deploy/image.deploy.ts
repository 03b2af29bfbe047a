import { mkdirSync, readFileSync, statSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { cleanUp } from "../support/clean-up.js";
import { connectOverHttp, connectOverStdio } from "../support/client.js";
import { Folder, temporaryFolder } from "../support/folder.js";
import { GitFolder } from "../support/git.js";
import { hasProgram, needs } from "../support/programs.js";
import { baseImage, micromambaImage } from "./base-image.js";
import { fillMavenRepository, PROJECTS, tryLanguage } from "./languages.js";
import { demandOk, freePort, program, run, serve } from "./programs.js";

const canBuild =
  process.getuid?.() === 0 && hasProgram("buildah") && (process.env.BASE_IMAGE || hasProgram("debootstrap"));

describe.skipIf(!canBuild)("the image (needs root, buildah, and debootstrap or BASE_IMAGE)", () => {
  // chroot isolation and plain copies work also inside a container, where namespaces and overlays may not.
  const env = { ...process.env, BUILDAH_ISOLATION: "chroot" };
  let storage: string[];
  let base: string;
  let config: any;
  let container: string;
  const buildah = (...args: string[]) => run("buildah", [...storage, ...args], { env });
  const build = (tag: string, ...flags: string[]) =>
    buildah("build", "--pull-never", "--format", "docker", "--build-arg", `BASE=${base}`, ...flags, "--tag", tag, ".");

  beforeAll(async () => {
    const folder = temporaryFolder();
    storage = ["--storage-driver", "vfs", "--root", folder.path("images"), "--runroot", folder.path("run")];
    base = await baseImage(buildah);
    await build("baton");
    config = JSON.parse(await buildah("inspect", "--type", "image", "baton")).Docker.config;
    container = (await buildah("from", "--pull-never", "baton")).trim();
    // Unlike an engine, buildah would lay its own empty volumes over the mounts.
    await buildah("config", "--volume", "/workspace-", "--volume", "/state-", container);
  });

  /** A project of that user's, and a state folder as an engine prepares a new volume: like the image's own. */
  async function volumesOf(uid: number) {
    const host = temporaryFolder({ "project/": "" });
    await run("chown", [`${uid}:${uid}`, host.path("project")]);
    await run("cp", ["-a", `${(await buildah("mount", container)).trim()}/state`, host.path("state")]);
    const mounts = ["--volume", `${host.path("project")}:/workspace`, "--volume", `${host.path("state")}:/state`];
    return { host, mounts };
  }

  test("declares a user other than root, an init, a health check and both volumes", () => {
    expect(config).toMatchObject({ User: "1000:1000", Volumes: { "/workspace": {}, "/state": {} } });
    expect([config.Entrypoint[0], config.Healthcheck.Test[0]]).toEqual(["tini", "CMD"]);
    expect(config.Env).toContain("HOST=0.0.0.0");
    expect(config.Env).not.toContain("RUN_SANDBOX=off");
  });

  test.for([
    { as: "its own user", uid: 1000, flags: [] },
    { as: "a user unknown to it", uid: 4321, flags: ["--user", "4321:4321"] },
  ])("its command serves a handoff in a bind mount, as $as", async ({ uid, flags }) => {
    const { host, mounts } = await volumesOf(uid);
    const project = new Folder(host.path("project"));
    const port = await freePort();
    // Here the container shares the host's network, so it is kept to loopback.
    const settings = ["--env", "HOST=127.0.0.1", "--env", `PORT=${port}`];
    const inside = (...command: string[]) => ["run", ...flags, ...settings, ...mounts, container, "--", ...command];
    const health = () => buildah(...inside(...config.Healthcheck.Test.slice(1)));

    await expect(health()).rejects.toThrow();
    const origin = `http://127.0.0.1:${port}`;
    // The init's process id is noted, so that it gets the signal that an engine would send.
    const command = inside(
      "sh",
      "-c",
      'echo $$ > /state/init.pid; exec "$@"',
      "sh",
      ...config.Entrypoint,
      ...(config.Cmd ?? []),
    );
    const server = await serve("buildah", [...storage, ...command], () => demandOk(`${origin}/health`), { env });
    const init = Number(host.read("state/init.pid"));
    let isRunning = true;
    const stop = async () => {
      if (isRunning) process.kill(init, "SIGTERM");
      isRunning = false;
      return server.ended;
    };
    cleanUp(stop);
    expect(readFileSync(`/proc/${init}/status`, "utf8")).toMatch(new RegExp(`^Name:\\ttini[^]*^Uid:\\t${uid}\\t`, "m"));
    await health();

    const connect = async (role: string, era: any) => {
      const token = (await buildah(...inside("baton", "token", "create", role, "--role", role))).trim();
      return connectOverHttp(`${origin}/mcp`, era, { Authorization: `Bearer ${token}` });
    };
    const [planner, builder] = [await connect("planner", 2025), await connect("builder", 2026)];
    await planner.ok("update_plan", { goal: "Greet", tasks: [{ title: "Write the greeting", files: ["hello.ts"] }] });
    await planner.ok("checkpoint", { summary: "Planned", handoffTo: "builder", directives: "Keep it short." });
    expect(JSON.stringify(await builder.ok("resume"))).toContain("Keep it short.");
    expect((await builder.ok("claim_task")).task.id).toBe("T1");
    await builder.ok("write_file", { path: "hello.ts", content: "export function greet() {}\n" });
    expect((await builder.ok("read_file", { path: "hello.ts", view: "outline" })).content).toContain("greet");
    expect((await builder.ok("search_files", { query: "function greet" })).matches).toMatchObject([
      { path: "hello.ts" },
    ]);
    await builder.ok("checkpoint", { summary: "Greeted", status: "done" });
    expect((await planner.ok("resume", { taskId: "T1" })).task).toMatchObject({ status: "done" });
    expect((await planner.ok("git_log", { path: "hello.ts" })).commits).toHaveLength(1);
    expect(await planner.ok("git_status")).toMatchObject({ clean: true });

    for (const path of ["hello.ts", "PLAN_LOG.md", ".git/HEAD"]) expect(statSync(project.path(path)).uid).toBe(uid);
    expect(statSync(host.path("state/baton")).mode & 0o777).toBe(0o700);
    expect(await buildah(...inside("baton", "doctor"))).toContain("No check failed.");
    expect((await stop())[0]).toBe(0);
  });

  test.for([1000, 501])("as user %i, git_sync pushes over SSH with the keys in /state/home", async (uid, context) => {
    needs(context, "sshd");
    const { host, mounts } = await volumesOf(uid);
    const settings = ["--user", `${uid}:20`, "--env", "TOOLSETS=files,git,sync", ...mounts];
    const inside = (...command: string[]) => ["run", ...settings, container, "--", ...command];
    await buildah(...inside("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "/state/home/.ssh/id_ed25519"));

    const remote = new GitFolder(host.path("remote")).init();
    remote.git("config", "core.bare", "true");
    const port = await freePort();
    await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", host.path("host-key")]);
    // sshd drops its privileges in this folder.
    mkdirSync("/run/sshd", { recursive: true });
    const options = [
      `ListenAddress=127.0.0.1:${port}`,
      `AuthorizedKeysFile=${host.path("state/home/.ssh/id_ed25519.pub")}`,
      "StrictModes=no",
      "UsePAM=yes",
      "PasswordAuthentication=no",
      "PidFile=none",
    ].flatMap((option) => ["-o", option]);
    const acceptHost = ["ssh", "-o", "StrictHostKeyChecking=accept-new", "-p", `${port}`, "root@127.0.0.1", "true"];
    const sshd = ["-D", "-e", "-f", "/dev/null", "-h", host.path("host-key"), ...options];
    await serve("/usr/sbin/sshd", sshd, () => run("ssh-keyscan", ["-p", `${port}`, "127.0.0.1"]));
    await buildah(...inside(...acceptHost));

    const project = new GitFolder(host.path("project"));
    await run("chown", ["0:0", project.root]);
    const head = project.init().commit("First", { "a.txt": "a" });
    project.git("remote", "add", "origin", `ssh://root@127.0.0.1:${port}${remote.path(".git")}`);
    await run("chown", ["-R", `${uid}:20`, project.root]);
    const server = { command: "buildah", args: [...storage, ...inside("baton", "--stdio")], env };
    const client = await connectOverStdio(server, 2025);
    await client.ok("git_sync", { action: "push" });
    expect(remote.head()).toBe(head);
  });

  test.for(["project", "state/baton"])("doctor names the user to run as when %s belongs to another", async (name) => {
    const { host, mounts } = await volumesOf(1000);
    await run("chown", ["4321:4321", host.write({ [`${name}/`]: "" }).path(name)]);
    const args = ["--env", "PORT=0", ...mounts, container, "--", "baton", "doctor"];
    await expect(buildah("run", ...args)).rejects.toMatchObject({
      stdout: expect.stringContaining("--user 4321:4321"),
    });
  });

  test("the target tools runs tests and code tools in each language, as a user unknown to it", async (context) => {
    needs(context, "micromamba", "unshare");
    await build("tools", "--target", "tools", "--build-arg", `MICROMAMBA=${await micromambaImage(buildah)}`);
    const tools = (await buildah("from", "--pull-never", "tools")).trim();
    await buildah("config", "--volume", "/workspace-", "--volume", "/state-", tools);
    const { host, mounts } = await volumesOf(4321);
    const files = Object.assign({ ".mvn/maven.config": "--offline" }, ...Object.values(PROJECTS));
    new Folder(host.path("project")).write(files);
    await fillMavenRepository(host.path("state/home"));
    await run("chown", ["-R", "4321:4321", host.path("project"), host.path("state/home")]);

    // With no sandbox, JDT LS would ask for Gradle's releases. So the container gets no network.
    const flags = ["--user", "4321:4321", "--env", "CODE_OFFLINE=true", ...mounts];
    // The stand-in's Node needs this variable wherever it runs.
    flags.push("--env", "RUN_ENV=OPENSSL_CONF");
    const args = ["--net", "buildah", ...storage, "run", ...flags, tools, "--", "baton", "--stdio"];
    const client = await connectOverStdio({ command: "unshare", args, env }, 2025);
    for (const language of Object.keys(PROJECTS)) await tryLanguage(client, language);
  });
});

test("Compose accepts the file, publishes on loopback only, and starts the tunnel only on request", async () => {
  const compose = async (...flags: string[]) =>
    JSON.parse(await run(program("docker-compose"), [...flags, "config", "--format", "json"])).services;
  const services = await compose();
  expect(Object.keys(services)).toEqual(["baton"]);
  expect(services.baton.ports).toMatchObject([{ host_ip: "127.0.0.1", target: 3000 }]);
  expect(Object.keys(await compose("--profile", "tunnel"))).toEqual(["baton", "cloudflared"]);
  const { baton } = await compose("-f", "compose.yaml", "-f", "deploy/docker/two-projects.yaml");
  expect([baton.environment.PROJECTS, baton.volumes.map(({ target }) => target).toSorted()]).toEqual([
    "web=/projects/web",
    ["/projects/web", "/state", "/workspace"],
  ]);
});
