import type { TextEdit, WorkspaceEdit } from "vscode-languageserver-protocol";
import { BatonError } from "../../../base/errors.js";
import { decodeForEditing, encodeText } from "../../../base/text/encoding.js";
import { lineEndsOf, withLineEnds } from "../../../base/text/lines.js";
import { applySplices } from "../../../base/text/splices.js";
import { showName } from "../../../base/wording.js";
import type { Draft } from "../../../files/changes/changes.js";
import { GuttingCheck } from "../../../files/edits/gutting.js";
import { noteGuess } from "../../../files/edits/open-texts.js";
import type { CodeSession } from "../servers/session.js";
import { isInstalled } from "../sources/locations.js";
import { SourceFile } from "../sources/source.js";

export type DocumentChange = NonNullable<WorkspaceEdit["documentChanges"]>[number];

/** A server's edits as steps for `changes/`, with the bytes that they were computed from. */
export interface Refactoring {
  readonly basis: ReadonlyMap<string, Buffer>;
  readonly steps: readonly ((draft: Draft, gutting: GuttingCheck) => Promise<void>)[];
}

export function operationsOf({ changes = {}, documentChanges }: WorkspaceEdit): DocumentChange[] {
  if (documentChanges?.length) return documentChanges;
  return Object.entries(changes).map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits }));
}

export function editedUris(edits: readonly WorkspaceEdit[]): string[] {
  return edits
    .flatMap(operationsOf)
    .flatMap((operation) => ("textDocument" in operation ? [operation.textDocument.uri] : []));
}

/** Edits all refer to the text as it was. Those at one place apply in their order. */
export function applyEdits(source: SourceFile, edits: readonly TextEdit[]): string {
  const lineEnds = lineEndsOf(source.text);
  const inStyle = (text: string): string =>
    lineEnds === "crlf" || lineEnds === "lf" ? withLineEnds(text, lineEnds === "lf" ? "\n" : "\r\n") : text;
  const splices = edits
    .map(({ range, newText }) => ({
      start: source.offsetAt(range.start),
      end: source.offsetAt(range.end),
      text: inStyle(newText),
    }))
    .sort((a, b) => a.start - b.start || a.end - b.end);
  if (splices.some(({ start, end }, index) => end < start || start < (splices[index - 1]?.end ?? 0))) {
    const message = `The language server's edits to ${showName(source.path)} overlap.`;
    throw new BatonError("UNAVAILABLE", message, "Make the change with edit_files.");
  }
  return applySplices(source.text, splices);
}

function changedMeanwhile(path: string): BatonError {
  const message = `${showName(path)} changed while the edits were being worked out. Nothing was written.`;
  return new BatonError("CONFLICT", message, "Call again.", { retryable: true });
}

function pathOf(session: CodeSession, uri: string): string {
  const { path } = session.locate(uri);
  if (path !== undefined && !isInstalled(path)) return path;
  throw new BatonError(
    "PROTECTED_PATH",
    "This would also have to change a protected file, a library or a file outside the root. Nothing was written.",
    "Leave it as it is, or ask the owner.",
  );
}

/** Refuses all the edits when any file may not be written: half a rename breaks the build. */
export async function planRefactoring(session: CodeSession, edits: readonly WorkspaceEdit[]): Promise<Refactoring> {
  const basis = new Map<string, Buffer>();
  const steps: Refactoring["steps"][number][] = [];
  const edited = new Map<string, SourceFile>();
  const { defaultEncoding: fallback } = session.parts.settings;

  async function sourceOf(path: string): Promise<SourceFile> {
    const known = edited.get(path);
    if (known !== undefined) return known;
    const source = await session.read(path);
    const { fingerprint, bytes } = source.stored;
    if ((session.fingerprints.get(path) ?? fingerprint) !== fingerprint) throw changedMeanwhile(path);
    basis.set(path, bytes);
    return source;
  }

  for (const operation of edits.flatMap(operationsOf)) {
    if ("textDocument" in operation) {
      const path = pathOf(session, operation.textDocument.uri);
      const source = await sourceOf(path);
      const text = applyEdits(
        source,
        operation.edits.filter((edit) => "newText" in edit),
      );
      if (text === source.text) continue;
      edited.set(path, source.withText(text));
      const { encoding } = decodeForEditing(source.stored.bytes, path, { fallback });
      const bytes = encodeText(text, encoding, path);
      steps.push(async (draft, gutting) => {
        noteGuess(draft, path, encoding);
        await gutting.watch(await draft.resolve(path, "write"));
        await draft.write(path, bytes, { basis: "context" });
      });
    } else if (operation.kind === "rename") {
      const [from, to] = [pathOf(session, operation.oldUri), pathOf(session, operation.newUri)];
      if (session.fingerprints.has(from)) edited.set(to, await sourceOf(from));
      steps.push(async (draft, gutting) => {
        await draft.move(from, to);
        gutting.moved(from, to);
      });
    } else if (operation.kind === "create") {
      const path = pathOf(session, operation.uri);
      edited.set(path, emptySource(path, operation.uri));
      steps.push((draft) => create(draft, path));
    } else {
      const path = pathOf(session, operation.uri);
      steps.push((draft) => draft.delete(path));
    }
  }
  return { basis, steps };
}

function emptySource(path: string, uri: string): SourceFile {
  return new SourceFile({ path, uri, bytes: Buffer.alloc(0), fingerprint: "", isPlain: true }, "");
}

async function create(draft: Draft, path: string): Promise<void> {
  if ((await draft.stat(path)) === undefined) return draft.write(path, Buffer.alloc(0));
  throw new BatonError("ALREADY_EXISTS", `This would create ${showName(path)}, which exists.`, "Choose another fix.");
}

export async function applyRefactoring({ basis, steps }: Refactoring, draft: Draft, isStrict: boolean): Promise<void> {
  for (const [path, bytes] of basis) {
    if (!(await draft.readIfPresent(path))?.bytes.equals(bytes)) throw changedMeanwhile(path);
  }
  const gutting = new GuttingCheck(draft);
  for (const step of steps) await step(draft, gutting);
  await gutting.finish(isStrict);
}
