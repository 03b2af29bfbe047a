/** Notes on what a tool's reply left out. The page shows no such reply. */
const ABOUT_REPLY = /^(The diff is cut|For the diff,|Only \d+ of )/;
/** The advice to call a tool with which some notes of files and git end. */
const ADVICE = / (To get that work back, call undo with .*|read_file has the rest|git_branch can create one)\.$/;

/** A reply's notes without what only an agent can act on. */
export function forPerson(notes: readonly string[]): string[] {
  return notes.filter((note) => !ABOUT_REPLY.test(note)).map((note) => note.replace(ADVICE, ""));
}
