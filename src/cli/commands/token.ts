import { isAbsolute } from "node:path";
import { type Command, Option } from "commander";
import { OWNER, type Role, ROLES } from "../../base/caller.js";
import { BatonError, invalid } from "../../base/errors.js";
import { foldName } from "../../base/identity.js";
import { demandProject, describeRights, keyOf, oneOf, rightsByProject } from "../../base/project-rights.js";
import { count } from "../../base/wording.js";
import { Workspace } from "../../files/workspace/workspace.js";
import { isoTime } from "../../server/audit/entries.js";
import { Credentials } from "../../server/auth/credentials.js";
import { changeRights } from "../../server/auth/granting.js";
import { Tokens } from "../../server/auth/tokens.js";
import { type ServerState, settingsOf, withServerState } from "../open.js";
import type { ListedProject } from "../projects/list.js";
import { locate } from "../projects/locate.js";
import { settingsFor } from "../projects/settings.js";
import { columns, print, remark } from "../terminal.js";
import type { AuditedCore } from "../wiring/core.js";
import { collect, timeSpan } from "./options.js";

interface CreateOptions {
  readonly role: Role;
  readonly paths?: string[];
  readonly expires?: number;
}

interface GrantOptions {
  readonly role?: Role;
  readonly paths?: string[] | false;
}

const plain = (name: string): string => name.trim().normalize("NFC");

export function addToken(program: Command): void {
  const token = program.command("token").description("create, list, widen and revoke credentials");

  token
    .command("create")
    .description("make a named token for the first project, or each --project, and print it; it cannot be shown again")
    .argument("<name>", "the principal that it stands for")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).makeOptionMandatory())
    .option("--paths <glob>", "narrow it to these paths; repeat it, or use commas", collect)
    .option("--expires <time>", "how long it lasts, such as 12h or 30d", timeSpan)
    .action((name: string, options: CreateOptions) =>
      withServerState(settingsOf(token), (core) => create(core, name, options)),
    );

  token
    .command("list")
    .description("list named tokens and sign-in grants")
    .action(() => withServerState(settingsOf(token), list));

  token
    .command("grant")
    .description("let the tokens and grants of a name into a project, or change their rights there")
    .argument("<name>")
    .addOption(new Option("--role <role>", "by default the one that it has, with its paths").choices(ROLES))
    .option("--paths <glob>", "narrow it to these paths there", collect)
    .option("--no-paths", "lift that limit")
    .action((name: string, options: GrantOptions) =>
      withServerState(settingsOf(token), (state) => grant(state, plain(name), options)),
    );

  token
    .command("revoke")
    .description("end every token and grant of a name at once, or with --project take only that from them")
    .argument("<name>")
    .addHelpText("after", "\nName a removed project by its folder, as `baton token list` shows it.")
    .action((name: string) => {
      const settings = settingsOf(token);
      const projectNames = settings.projectNames?.filter((each) => !isAbsolute(each)).slice(0, 1);
      const work = (state: ServerState): Promise<void> => (projectNames ? grant : revoke)(state, plain(name));
      return withServerState(settings, work, locate({ ...settings, projectNames }));
    });

  token
    .command("owner")
    .description("print the owner's token")
    .option("--rotate", "replace it first; the old one ends at once, with every sign-in that the owner approved")
    .action(({ rotate }: { rotate?: boolean }) =>
      withServerState(settingsOf(token), rotate ? replaceOwnerToken : showOwnerToken),
    );
}

/** The projects that --project names, each with the paths as its workspace spells them. */
function namedProjects(
  { settings }: ServerState,
  known: readonly ListedProject[],
  fallback: ListedProject,
  paths?: readonly string[] | false,
): Promise<{ entry: ListedProject; paths: string[] | undefined }[]> {
  const entries = settings.projectNames?.map((name) => demandProject(known, name)) ?? [fallback];
  const withPaths = async (entry: ListedProject): Promise<{ entry: ListedProject; paths: string[] | undefined }> => {
    if (!paths) return { entry, paths: undefined };
    const workspace = await Workspace.open({ ...settingsFor(settings, entry), root: entry.root });
    return { entry, paths: paths.map((glob) => workspace.normalizeGlob(glob)) };
  };
  return Promise.all(entries.map(withPaths));
}

async function create(
  state: ServerState,
  name: string,
  { role, paths, expires: lifetime }: CreateOptions,
): Promise<void> {
  const tokens = new Tokens(state);
  const all = state.projects.all();
  const named = await namedProjects(state, all, all[0] as ListedProject, paths);
  const projects = Object.fromEntries(named.map(({ entry, paths: own }) => [keyOf(entry), { role, paths: own }]));
  const asked = { name, role, projects };
  const secret = tokens.create(asked, lifetime);
  const expires = lifetime === undefined ? undefined : isoTime(state.clock.now() + lifetime);
  state.audit.noteEvent({ event: "token_created", ...(tokens.identify(secret)?.principal ?? asked), expires });
  print(secret);
  if (all.length > 1) remark(`It is ${describeRights(asked, all)}.`);
}

/** @param options Absent to take the projects away. */
async function grant(state: ServerState, name: string, options?: GrantOptions): Promise<void> {
  if (foldName(name) === OWNER.name)
    throw invalid("The owner's token covers every project.", "Name another credential.");
  const { location, settings, projects } = state;
  if (location.isUndecided && settings.projectNames === undefined)
    throw invalid("The server has several projects.", `Pass --project with ${oneOf(location.projects)}.`);
  const parts = { ...state, credentials: await credentialsOf(state) };
  const known = [...projects.all(), ...(options ? [] : removedProjects(parts.credentials, projects.all()))];
  const changes = (await namedProjects(state, known, location.project, options?.paths)).map(
    ({ entry, paths }) =>
      [entry, options && { role: options.role, paths: options.paths === false ? null : paths }] as const,
  );
  const now = await changeRights(parts, { name, by: OWNER.name }, changes);
  print(`${name} is now ${describeRights({ name, role: "reader", projects: now }, projects.all())}.`);
  if (options) remark("A chat that is open can send project already. A new one is also shown the argument.");
}

/** The folders that credentials still have rights in, and that are no longer served. Each is named by its path. */
function removedProjects(credentials: Credentials, listed: readonly ListedProject[]): ListedProject[] {
  const keys = new Set(credentials.list().flatMap((info) => Object.keys(rightsByProject(info))));
  for (const entry of listed) keys.delete(keyOf(entry));
  return [...keys].map((root) => ({ name: root, root, isFirst: false }));
}

async function revoke(core: AuditedCore, name: string): Promise<void> {
  const ended = (await credentialsOf(core)).revoke(name);
  if (ended === 0) {
    const next = name === OWNER.name ? "To replace the owner's, run `baton token owner --rotate`." : undefined;
    throw new BatonError("NOT_FOUND", `No token or grant is named ${name}.`, next ?? "See `baton token list`.");
  }
  core.audit.noteEvent({ event: "revoked", name, ended, by: OWNER.name });
  print(`Revoked ${count(ended, "credential")} of ${name}.`);
}

async function showOwnerToken(core: AuditedCore): Promise<void> {
  const { isOwnerTokenInForce } = await import("../wiring/owner-token.js");
  const tokens = new Tokens(core);
  print(tokens.ownerSecret());
  if (isOwnerTokenInForce(core, tokens)) return;
  remark(
    "Baton was last started with another AUTH_TOKEN setting. This token works once it is restarted with this one.",
  );
}

async function replaceOwnerToken(core: AuditedCore): Promise<void> {
  const { rotateOwnerToken } = await import("../wiring/owner-token.js");
  const tokens = new Tokens(core);
  const grants = count(await rotateOwnerToken(core, tokens), "grant");
  print(tokens.ownerSecret());
  remark(`The old token has ended, with the owner's dashboard sign-ins and ${grants}. Named tokens still work.`);
}

/** For listing and revoking only. A command serves no address, so it accepts no grant. */
export async function credentialsOf(core: AuditedCore): Promise<Credentials> {
  const { grantsAsCredentials, openSignInState } = await import("../../server/auth/oauth/state.js");
  const tokens = new Tokens(core);
  return new Credentials([tokens, grantsAsCredentials(openSignInState(core, tokens), () => false)]);
}

async function list(state: ServerState): Promise<void> {
  const [credentials, all] = [(await credentialsOf(state)).list(), state.projects.all()];
  if (credentials.length === 0) return remark("There are no named tokens or grants.");
  const date = (time: number): string => new Date(time).toISOString().replace(/:\d\d\.\d+/, "");
  const rows = credentials.flatMap((info) => {
    const { name, kind, client, created, expires } = info;
    const ends = expires === undefined ? "never" : expires <= state.clock.now() ? "expired" : date(expires);
    const row = (role: string, paths: string, project: string): string[] => [
      name,
      role,
      client ? `${kind} (${client})` : kind,
      paths,
      date(created),
      ends,
      project,
    ];
    // A removed project's rights hold again once its folder is added.
    const covered = Object.entries(rightsByProject(info)).map(([key, { role, paths }]) =>
      row(role, paths?.join(",") ?? "all", all.find((entry) => keyOf(entry) === key)?.name ?? `${key} (removed)`),
    );
    return covered.length === 0 ? [row("none", "none", "none")] : covered;
  });
  const table = [["NAME", "ROLE", "KIND", "PATHS", "CREATED", "EXPIRES", "PROJECT"], ...rows];
  const namesProjects = all.length > 1 || rows.some((row) => row.at(-1) !== all[0]?.name);
  print(columns(namesProjects ? table : table.map((row) => row.slice(0, -1))));
}
