import { LIMITS } from "../../../base/limits.js";
import { changedPart } from "../../../base/text/changed-part.js";
import { type Diff, unifiedDiff } from "../../../base/text/diff.js";
import { decodeText } from "../../../base/text/encoding.js";
import { formatBytes, showName } from "../../../base/wording.js";
import { bytesOf, type Content } from "../journal/content.js";
import { type ChangeStep, isMove, isSameContent, modeOf, type PathState } from "../journal/steps.js";

export interface DiffSettings {
  readonly defaultEncoding?: string;
  readonly maxBytes: number;
}

const line = (text: string): Diff => ({ text: `${text}\n`, truncated: false });

/** A line for what a unified diff cannot show. */
function transition(path: string, before: string | undefined, after: string | undefined): Diff {
  const what = before && after ? `${before} became ${after}` : before ? `deleted ${before}` : `created ${after}`;
  return line(`${showName(path)}: ${what}`);
}

async function load(content: Content | undefined): Promise<Buffer | undefined> {
  if (content === undefined) return Buffer.alloc(0);
  return content.size > LIMITS.editableBytes ? undefined : bytesOf(content);
}

export async function diffOfContents(
  path: string,
  before: Content | undefined,
  after: Content | undefined,
  { defaultEncoding, maxBytes }: DiffSettings,
): Promise<Diff> {
  const [old, fresh] = [await load(before), await load(after)];
  const part = old && fresh && changedPart(old, fresh, defaultEncoding);
  if (part === undefined || part.before === part.after) {
    const [from, to] = [before, after].map((content) => content && `a file of ${formatBytes(content.size)}`);
    return transition(path, from, to);
  }
  return unifiedDiff(part.before, part.after, {
    linesAbove: part.linesAbove,
    names: [before ? `a/${path}` : "/dev/null", after ? `b/${path}` : "/dev/null"],
    maxBytes,
  });
}

function describe(entry: PathState): string {
  return entry.kind === "link" ? `a link to ${showName(entry.target)}` : `a ${entry.kind}`;
}

/** One step for a reader: a unified diff where it changes text, and else a line that says what it did. */
export async function diffOfStep(
  step: ChangeStep,
  open: (hash: string) => Content,
  settings: DiffSettings,
): Promise<Diff> {
  const name = showName(step.path);
  if (isMove(step)) return line(`${showName(step.from)} moved to ${name}`);
  const { before, after, tail } = step;
  if (isSameContent(before, after))
    return line(`${name}: mode ${modeOf(before)?.toString(8)} became ${modeOf(after)?.toString(8)}`);
  if ((before && before.kind !== "file") || (after && after.kind !== "file")) {
    return transition(step.path, before && describe(before), after && describe(after));
  }
  if (tail === undefined)
    return diffOfContents(step.path, before && open(before.hash), after && open(after.hash), settings);

  const grew = (after?.size ?? 0) > (before?.size ?? 0);
  const content = open(tail);
  const bytes = await load(content);
  const text = (bytes && decodeText(bytes, { fallback: settings.defaultEncoding })?.text) ?? "";
  const diff = unifiedDiff(grew ? "" : text, grew ? text : "", settings);
  const heading = `${name}: ${formatBytes(content.size)} ${grew ? "added at" : "cut from"} its end\n`;
  return { ...diff, text: heading + diff.text.slice(diff.text.indexOf("\n") + 1) };
}
