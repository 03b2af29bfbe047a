// The rule for the repeat on exFAT: every test runs, except those that need what that disk cannot hold.
import { beforeEach, inject } from "vitest";
import { LEFT_OUT } from "../../support/no-skips.js";

/** By what exFAT lacks, the names of the tests that need it. */
const NEEDING: Record<string, string[]> = {
  links: [
    "a file written in place of a deleted link does not go through it",
    "a folder goes with its last file, unless a link leads to it, and comes back by undo",
    "a folder that becomes a link during a change does not lead it out of the root",
    "a link is described without telling where outside it leads",
    "a link that a change has just moved is not a way out of the root",
    "a mode and a link are kept, a hard link is mentioned, and a read-only file is refused",
    "a mount has the same confinement, and may be read-only",
    "a rename that crosses volumes becomes a copy and a deletion, and can be undone",
    "a root that is a link works by either spelling",
    "an edit keeps the mode, the owner and a link to the file, and tells of a hard link",
    "a suggestion through a link names nothing that is protected",
    "an author that was found earlier outlasts neither a link in place of the file's folder, nor a purge",
    "follows files that became folders or links, modes, and files taken out of the index",
    "no route shows what a closed file holds or held",
    "no writing tool leaves the root or enters what is closed",
    "operations in one change give the tree that they give one at a time",
    "removes a folder with its content, and of a link only the link",
    "the path of a link shows the link's own change",
    "the real location is what is judged",
    "undo to a ref restores bytes, modes and links, moves no branch, and can itself be undone",
    "where commands run, a nested repository's own filters, remotes and links are not trusted",
  ],
  modes: [
    "a folder moves to a mount, on another volume where there is one, and back by undo",
    "a command that only makes a file executable is work",
    "writing a read-only file",
  ],
  pipes: [
    "links are shown and not followed, and nothing hangs on a pipe",
    "what is closed, outside or no file is refused",
  ],
  "names with a colon, a *, a control character or bytes that are not UTF-8": [
    "a * after a source that is no glob gets a note",
    "a folder that cannot be read is counted, and the rest is listed",
    "lists every kind of change under its real name",
    "names that only look like dangerous options are files and branches like any other",
    "the diff of all that is uncommitted applies exactly, whatever the user's diff settings",
    "undo to a ref keeps what that commit left out, and says whose work it discards",
  ],
  "names that differ only in letter case": [
    "where letter case counts, a.js and A.js are two files in a change, a claim, path limits and history",
  ],

  "creation times": ["journals what a command changed, made and deleted, so that it can be undone"],
};

beforeEach(({ task, skip }) => {
  const trouble = inject("noExfat");
  if (trouble !== undefined) skip(trouble);
  for (const [feature, names] of Object.entries(NEEDING)) {
    if (names.includes(task.name)) skip(`${LEFT_OUT} exFAT has no ${feature}`);
  }
});
