/**
 * The tests that cannot run under Wine and do not notice it themselves, by reason. An entry is a part of the full name
 * of a test, which starts with its file.
 */
export const GAPS: Record<string, string[]> = {
  "git is not installed": [
    "settings that were installed before there was a repository",
    "isolation is refused with the reason: no git repository",
    "a command in a folder that is no repository is journaled",
    "a folder with no repository and no plan gets a short account",
    "stories/demo.test.ts",
    "stories/nine-tools.test.ts",
    "in a folder of repositories, the work goes to `repo`",
    "narrow credentials keep the record too",
    "a healthy server passes",
    "before the first start, the machine is checked",
    "faults of the folders, the repository and the configuration are found",
    "apply-patch.test.ts > the output of git",
    "a ref restores files without moving the branch",
    "that was already waiting for the lock",
  ],
  "Wine gives the time of a folder's last change as that of its creation": [
    "a start on a missing root warns, and the moved folder still gets its state",
    "the default state folder follows a renamed root",
    "a lost root that turns up does not take the state",
    "a renamed root is told where its history is",
    "a folder moves to a mount, on another volume",
  ],
  "Wine ignores a rename that changes only letter case": [
    "a move changes only the letter case of a name",
    "moves and copies files and folders, and changes letter case",
  ],
};
