import { type Command, InvalidArgumentError, Option } from "commander";
import { type CredentialInfo, Credentials } from "../../auth/credentials.js";
import { Tokens } from "../../auth/tokens/tokens.js";
import { type Role, ROLES } from "../../base/caller.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../base/clock.js";
import { BatonError } from "../../base/errors.js";
import { count } from "../../base/wording.js";
import { withCore } from "../open.js";
import { listOf, text } from "../settings/setting.js";
import { columns, print, remark } from "../terminal.js";
import type { Core } from "../wiring/core.js";

const UNITS: Readonly<Record<string, number>> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY, y: 365 * DAY };

interface CreateOptions {
  readonly role: Role;
  readonly paths?: string[];
  readonly expires?: number;
}

export function addToken(program: Command): void {
  const token = program.command("token").description("create, list and revoke credentials");

  token
    .command("create")
    .description("make a named token and print it; it cannot be shown again")
    .argument("<name>", "the principal that it stands for")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).makeOptionMandatory())
    .option("--paths <glob>", "narrow it to these paths; repeat it, or use commas", collect)
    .option("--expires <time>", "how long it lasts, such as 12h or 30d", duration)
    .action((name: string, { role, paths, expires }: CreateOptions) =>
      withCore(token, (core) => {
        const globs = paths?.map((glob) => core.workspace.normalize(glob));
        print(new Tokens(core).create({ name, role, paths: globs }, expires));
      }),
    );

  token
    .command("list")
    .description("list named tokens and sign-in grants")
    .action(() =>
      withCore(token, async (core) => {
        const rows = (await credentialsOf(core)).list().map((info) => describe(info, core.clock.now()));
        if (rows.length === 0) remark("There are no named tokens or grants.");
        else print(columns([["NAME", "ROLE", "KIND", "PATHS", "CREATED", "EXPIRES"], ...rows]));
      }),
    );

  token
    .command("revoke")
    .description("end every token and grant of a name, at once")
    .argument("<name>")
    .action((name: string) =>
      withCore(token, async (core) => {
        const ended = (await credentialsOf(core)).revoke(name.trim().normalize("NFC"));
        if (ended > 0) return print(`Revoked ${count(ended, "credential")} of ${name}.`);
        const next = name === "owner" ? "To replace the owner's, run `baton token owner --rotate`." : undefined;
        throw new BatonError("NOT_FOUND", `No token or grant is named ${name}.`, next ?? "See `baton token list`.");
      }),
    );

  token
    .command("owner")
    .description("print the owner's token")
    .option("--rotate", "replace it first; the old one stops working at once")
    .action(({ rotate }: { rotate?: boolean }) =>
      withCore(token, (core) => {
        const tokens = new Tokens(core);
        print(rotate ? tokens.replaceOwnerSecret() : tokens.ownerSecret());
      }),
    );
}

async function credentialsOf(core: Core): Promise<Credentials> {
  const { storedGrants } = await import("../wiring/sign-in.js");
  const tokens = new Tokens(core);
  return new Credentials([tokens, ...(await storedGrants(core, tokens))]);
}

function describe({ name, role, kind, client, paths, created, expires }: CredentialInfo, now: number): string[] {
  const date = (time: number): string => new Date(time).toISOString().replace(/:\d\d\.\d+/, "");
  const ends = expires === undefined ? "never" : expires <= now ? "expired" : date(expires);
  return [name, role, client ? `${kind} (${client})` : kind, paths?.join(",") ?? "all", date(created), ends];
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...listOf(text)(value)];
}

function duration(value: string): number {
  const [, amount, unit = ""] = /^([1-9]\d{0,4}) ?([a-z])$/.exec(value) ?? [];
  const milliseconds = Number(amount) * (UNITS[unit] ?? NaN);
  if (Number.isNaN(milliseconds)) throw new InvalidArgumentError("Use a number and s, m, h, d, w or y, such as 30d.");
  return milliseconds;
}
