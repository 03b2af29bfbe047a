// Commits that a builder made with git carry no trailer. A checkpoint adopts them for its task, in its record's commit.

import * as z from "zod";
import { trailerLines } from "../../git/commits/message.js";
import type { Repository } from "../../git/repository.js";
import type { TrailedCommit } from "../../git/types.js";
import type { Project } from "../project.js";

export const ADOPTION_TRAILER = "Task-Commit";

export interface Adoption {
  readonly taskId: string;
  readonly commit: string;
  /** The task's part, where the commit also holds another task's work. */
  readonly paths?: string[] | undefined;
  /** False if it is known only by its files, and so may be a person's. */
  readonly isSure: boolean;
}

const UNRECORDED = "handoff.adoptions";
const VALUE = /^(T\d+) ([\da-f]{40,64})( by its files)?(?: only (.+))?$/;
const PATHS = z.array(z.string());

export function trailerOf({ taskId, commit, paths, isSure }: Adoption): string {
  // A trailer's spaces are evened out, which must not change a name.
  const part = paths
    ? ` only ${JSON.stringify(paths).replaceAll(/\s/g, (space) => `\\u${space.charCodeAt(0).toString(16).padStart(4, "0")}`)}`
    : "";
  return `${taskId} ${commit}${isSure ? "" : " by its files"}${part}`;
}

export function adoptionsIn(commits: readonly TrailedCommit[]): Adoption[] {
  const values = commits.flatMap(({ message }) => trailerLines(message).filter(([key]) => key === ADOPTION_TRAILER));
  return values.flatMap(([, value]) => {
    const [, taskId, commit = "", doubt, part] = VALUE.exec(value) ?? [];
    try {
      return taskId ? { taskId, commit, isSure: !doubt, paths: part ? PATHS.parse(JSON.parse(part)) : undefined } : [];
    } catch {
      // Someone has edited the message.
      return [];
    }
  });
}

/** Those of tasks that were closed with no checkpoint. The next record's commit takes them along. */
export function unrecordedAdoptions({ store }: Project): Adoption[] {
  return JSON.parse(store.metadata(UNRECORDED) ?? "[]") as Adoption[];
}

export function updateUnrecordedAdoptions(project: Project, change: (adoptions: Adoption[]) => Adoption[]): void {
  const { store } = project;
  store.transaction(() => store.setMetadata(UNRECORDED, JSON.stringify(change(unrecordedAdoptions(project)))));
}

export async function adoptedCommits(project: Project, repository: Repository, range?: string): Promise<Adoption[]> {
  return [...adoptionsIn(await repository.findByTrailer(ADOPTION_TRAILER, { range })), ...unrecordedAdoptions(project)];
}
