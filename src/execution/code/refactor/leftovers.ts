import { LIMITS } from "../../../base/limits.js";
import type { CodeSession } from "../servers/session.js";
import { filesMentioning, wordsIn } from "../sources/mentions.js";
import type { CodePosition } from "../sources/source.js";
import { type Locations, locationsOf } from "../symbols/by-position.js";
import type { RenameEdits } from "./rename-edits.js";

/**
 * The places that read `.name` from a value whose type the server does not know, as is common in Python and JavaScript.
 * They are no references to it, yet may break. Those that there was no time to ask about count too.
 */
export async function unresolvedUses(session: CodeSession, name: string, edits: RenameEdits): Promise<CodePosition[]> {
  const own = new Set(session.files);
  const paths = (await filesMentioning(session.parts, name, session.signal)).filter((path) => own.has(path));
  const unresolved: CodePosition[] = [];
  let questions = 0;
  for (const source of await session.readAll(paths)) {
    for (const word of wordsIn(source.text)) {
      if (word.name !== name || source.text[word.offset - 1] !== ".") continue;
      const position = source.positionAt(word.offset);
      if (edits.covers(source, { start: position, end: position })) continue;
      const mayAsk = ++questions <= LIMITS.codeOpenFiles && !session.isOutOfTime;
      const answer = mayAsk ? await session.ask<Locations>("definition", { uri: source.uri, position }) : null;
      if (locationsOf(answer).length === 0) unresolved.push(source.toCaller(position));
    }
  }
  return unresolved;
}
