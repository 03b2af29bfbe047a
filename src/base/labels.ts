import { cutToLength } from "./budget.js";
import { OWNER, type Principal } from "./caller.js";
import { foldName } from "./identity.js";
import { LIMITS } from "./limits.js";

/** Signs what the owner does at the dashboard. */
export const DASHBOARD_LABEL = "dashboard";

/** Signs in the record what an owner does there: `dashboard`, or `ada@dashboard` for one with a token of their own. */
export function dashboardSignature({ name }: Principal): string {
  if (name === OWNER.name) return DASHBOARD_LABEL;
  const suffix = `@${DASHBOARD_LABEL}`;
  return cutToLength(name.replaceAll("/", "-"), LIMITS.nameCharacters - suffix.length) + suffix;
}

export const isDashboardSignature = (name: string | null): boolean => /^([^/]+@)?dashboard$/.test(name ?? "");

/** The letters of what signs the owner's commands, dashboard, `baton doctor` and editor, and the server's own changes. */
const RESERVED_NAMES = [OWNER.name, DASHBOARD_LABEL, "doctor", "outsidebaton", "someoneoutsidebaton", "baton"];

/** Signs the work of one run of `baton build`. */
export const isRunLabel = (label: string | null): boolean => /^(run|review)-\d+$/i.test(label ?? "");

/** Goes before a reserved name that a client uses. Refusing the name would turn away an agent that builds a dashboard. */
const AGENT_PREFIX = "agent/";

/** What passes for a letter of those names, in either case: Cyrillic, Greek, Armenian, small capitals and so on. */
const LOOKALIKES: Readonly<Record<string, string>> = {
  a: "аαɑᴀꭺꓮ",
  b: "вьβʙᏼꮟꓐ",
  c: "сϲςᴄꮯꓚ",
  d: "ԁᴅꭰꮷꓓ",
  e: "еεҽᴇꭼꓰ",
  h: "нһηհʜꮋꮒꓧ",
  n: "пηνոɴꓠ",
  o: "0оοօᴏꮎꓳ",
  r: "гʀꭱꮢꓣ",
  s: "ѕտꜱꮪꓢ",
  t: "тτᴛꭲꓔ",
  w: "ԝѡωաᴡꮃꮤꓪ",
};

const isAscii = (character: string): boolean => character < "\u0080";

/** A name without its case, accents, punctuation and invisible characters. */
function lettersOf(name: string): string[] {
  return foldName(name.normalize("NFKD")).match(/(?!\p{Default_Ignorable_Code_Point})[\p{L}\p{N}]/gu) ?? [];
}

function readsAs(letters: readonly string[], word: string): boolean {
  // Among plain letters, one of any other alphabet is taken for a stand-in, so that the table need not be complete.
  const isMixed = letters.some(isAscii);
  const passesFor = (letter: string, wanted: string): boolean =>
    letter === wanted || (isMixed && !isAscii(letter)) || LOOKALIKES[wanted]?.includes(letter) === true;
  return letters.length === word.length && letters.every((letter, index) => passesFor(letter, word.charAt(index)));
}

/** The label of a client's call: the one that it stated, if any, unless its work would then pass for the owner's. */
export function clientLabel(principal: Principal, stated: string | undefined): string | undefined {
  const name = stated ?? principal.name;
  if (principal.name === OWNER.name && foldName(name) === OWNER.name) return stated;
  const letters = lettersOf(name);
  const isReserved =
    isRunLabel(name) ||
    RESERVED_NAMES.some((reserved) => readsAs(letters, reserved)) ||
    readsAs(lettersOf(/^[^/]+@(.*)/.exec(name)?.[1] ?? ""), DASHBOARD_LABEL);
  if (!isReserved) return stated;
  return cutToLength(AGENT_PREFIX + name, LIMITS.nameCharacters);
}
