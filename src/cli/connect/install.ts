// `baton connect CLIENT --install` and `--remove`.
import { chmod, mkdir, readFile, rename, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { OWNER, type Principal, type ProjectRights } from "../../base/caller.js";
import { sha256 } from "../../base/hash.js";
import { foldName } from "../../base/identity.js";
import { keyOf, rightsIn } from "../../base/project-rights.js";
import { explainSystemError, unlessMissing } from "../../base/system-errors.js";
import { decodeForEditing, encodeText } from "../../base/text/encoding.js";
import { realLocationOf, segmentsBelow } from "../../files/workspace/locate.js";
import { TEMPORARY_PREFIX } from "../../files/workspace/protection.js";
import type { Repository } from "../../git/repository.js";
import { repositoryFor } from "../../project/git/uncommitted.js";
import { serverCall } from "../../project/server-call.js";
import { nameInProject, Tokens } from "../../server/auth/tokens.js";
import { makeWorktreeFolder } from "../wiring/project.js";
import type { Server } from "../wiring/server.js";
import { type Link, serverFileOf, tokenFileOf } from "./link.js";
import type { SettingsFile } from "./settings-text.js";
import type { ClientSetup, SetupContext } from "./setups.js";

/** What an installation did to one file. */
interface Written {
  /** The text without Baton's entries. Null if there was no file. */
  readonly original: string | null;
  readonly hash: string;
  /** Whether Baton told git to pass over this tracked file. */
  readonly isSkipped?: boolean;
}

interface LoadedFile {
  readonly settings: SettingsFile;
  readonly text: string | null;
  /** The text without Baton's entries. */
  readonly original: string | null;
  /** The workspace's name for it, if git would show it. */
  readonly name: string | undefined;
  readonly save: (text: string | null) => Promise<void>;
}

/** One client's settings for one workspace. Both of its commands return what they did, a line for each thing. */
export class ClientSettings {
  private constructor(
    private readonly baton: Server,
    private readonly link: Link,
    readonly setup: ClientSetup,
    private readonly repository: Repository | undefined,
    private readonly written: Record<string, Written>,
  ) {}

  static async open(
    baton: Server,
    client: string,
    setupFor: (context: SetupContext) => ClientSetup,
  ): Promise<ClientSettings> {
    const { workspace, git } = baton.project.workingCopy;
    const link = { client, stateFolder: baton.project.store.folder };
    const repository = await repositoryFor(git, serverCall("connect"));
    const setup = setupFor({
      link,
      root: workspace.root,
      top: repository?.top ?? workspace.root,
      worktreeFolder: await makeWorktreeFolder({ ...baton, workspace }),
      environment: baton.settings.hostEnvironment,
    });
    const written = await unlessMissing(readFile(recordFileOf(link), "utf8"));
    return new ClientSettings(baton, link, setup, repository, JSON.parse(written ?? "{}") as Record<string, Written>);
  }

  async install(rights: Partial<ProjectRights>): Promise<string[]> {
    this.setup.check?.();
    // Whatever is wrong with one file is found before another is written.
    const planned = (await this.loadFiles()).map((open) => {
      const isComplete = open.text !== null && open.settings.add(open.text) === open.text;
      return { ...open, next: isComplete ? undefined : open.settings.add(open.original ?? "") };
    });
    const done = await this.ensureToken(rights);
    for (const { settings, name, text, original, next, save } of planned) {
      const { file } = settings;
      const hiding = name === undefined ? undefined : await this.repository?.hideFromStatus(name, original === null);
      if (next === undefined && hiding === undefined) continue;
      const isSkipped = hiding === "skipped" || this.written[file]?.isSkipped;
      this.written[file] = { original, hash: sha256(next ?? text ?? ""), isSkipped };
      await replaceFile(recordFileOf(this.link), JSON.stringify(this.written), 0o600);
      if (next !== undefined) await save(next);
      const how = {
        excluded: ", and listed it in .git/info/exclude",
        skipped:
          ". Git tracks it, and now passes over all changes to it (skip-worktree). Run --remove before you commit one, or pull or switch to a commit that has one",
      };
      done.push(`${next === undefined ? "Kept" : "Wrote"} ${file}${hiding === undefined ? "" : how[hiding]}.`);
    }
    return done;
  }

  async remove(): Promise<string[]> {
    const done = [];
    for (const { settings, text, original, name, save } of await this.loadFiles()) {
      if (original !== text) {
        await save(original);
        done.push(`${original === null ? "Deleted" : "Took Baton out of"} ${settings.file}.`);
      }
      if (name !== undefined)
        await this.repository?.showInStatus(name, this.written[settings.file]?.isSkipped ?? false);
    }
    const principal = await this.principal();
    if (principal !== undefined) {
      const { name } = principal;
      this.baton.audit.noteEvent({
        event: "revoked",
        name,
        ended: new Tokens(this.baton).revoke(name),
        by: OWNER.name,
      });
      done.push(`Revoked the token ${name}.`);
    }
    for (const file of [tokenFileOf(this.link), serverFileOf(this.link), recordFileOf(this.link)])
      await rm(file, { force: true });
    return done;
  }

  private loadFiles(): Promise<LoadedFile[]> {
    return Promise.all(this.setup.files.map((settings) => this.loadFile(settings)));
  }

  private async loadFile(settings: SettingsFile): Promise<LoadedFile> {
    const { file } = settings;
    const real = await realLocationOf(file);
    const bytes = await unlessMissing(readFile(file)).catch((error: unknown) => {
      throw explainSystemError(error, `read ${file}`);
    });
    const { text, encoding } = decodeForEditing(bytes ?? Buffer.alloc(0), file);
    const written = this.written[file];
    const former = written === undefined ? (bytes ? text : null) : written.original;
    const rest = written?.hash === sha256(text) ? (former ?? "") : settings.remove(text, former ?? "");
    return {
      settings,
      text: bytes ? text : null,
      original: bytes === undefined || (former === null && rest === "") ? null : rest,
      name: segmentsBelow(this.baton.project.workingCopy.workspace.root, real)?.join("/"),
      async save(next) {
        if (next !== null) return replaceFile(real, encodeText(next, encoding, file));
        await rm(real);
        // It goes only if it is empty.
        if (basename(dirname(real)).startsWith(".")) await rmdir(dirname(real)).catch(() => {});
      },
    };
  }

  private async principal(): Promise<Principal | undefined> {
    const secret = await unlessMissing(readFile(tokenFileOf(this.link), "utf8"));
    return secret === undefined ? undefined : new Tokens(this.baton).identify(secret.trim())?.principal;
  }

  private async ensureToken(rights: Partial<ProjectRights>): Promise<string[]> {
    const tokens = new Tokens(this.baton);
    const { entry, store } = this.baton;
    const server = { stateFolder: store.folder, project: entry.root };
    if (entry.isFirst) await rm(serverFileOf(this.link), { force: true });
    else await replaceFile(serverFileOf(this.link), JSON.stringify(server), 0o600);
    const old = await this.principal();
    const had = old && rightsIn(old, entry, entry.isFirst);
    const { role = had?.role ?? "builder", paths = had?.paths } = rights;
    if (had?.role === role && isDeepStrictEqual(had.paths, paths)) return [];
    const taken = new Set(tokens.list().map(({ name }) => foldName(name)));
    let name = old?.name ?? (entry.isFirst ? this.link.client : nameInProject(this.link.client, entry));
    while (old === undefined && taken.has(foldName(name))) name += "-local";
    // Rights that are refused leave the old token as it was.
    const projects = { [keyOf(entry)]: { role, paths } };
    const secret = store.transaction(() => {
      if (old !== undefined) tokens.revoke(name);
      return tokens.create({ name, role, projects });
    });
    await replaceFile(tokenFileOf(this.link), secret, 0o600);
    this.baton.audit.noteEvent({ event: "token_created", name, role, paths, ...(!entry.isFirst && { projects }) });
    return [`Made the token ${name}, with the role ${role}. It is kept in ${tokenFileOf(this.link)}.`];
  }
}

const recordFileOf = (link: Link): string => tokenFileOf(link).replace(/token$/, "json");

/** A client that is running never sees half a file. It keeps its mode, since some hold the client's own secrets. */
async function replaceFile(file: string, content: string | Buffer, mode?: number): Promise<void> {
  const draft = join(dirname(file), `${TEMPORARY_PREFIX}${process.pid}`);
  try {
    await mkdir(dirname(file), { recursive: true });
    const kept = mode ?? (await unlessMissing(stat(file)))?.mode;
    await writeFile(draft, content, { mode: kept, flush: true });
    // The umask has narrowed it. Some disks have no modes.
    if (kept !== undefined) await chmod(draft, kept).catch(() => {});
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw explainSystemError(error, `write ${file}`);
  }
}
