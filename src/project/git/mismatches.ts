import type { Call } from "../../base/caller.js";
import { DAY } from "../../base/clock.js";
import { groupBy } from "../../base/collections.js";
import { BatonError } from "../../base/errors.js";
import type { Git } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";
import type { TrailedCommit } from "../../git/types.js";
import { NOT_COMMITTED } from "../record/checkpoint-log.js";
import { highestNumber, numberOf } from "../record/ids.js";
import type { Checkpoint } from "../views.js";
import { oneLine, shortCommit } from "../wording.js";
import { commitOfRow } from "./history.js";
import { repositoryFor } from "./uncommitted.js";

const COMMITS_TO_COMPARE = 20;

/**
 * Describes, in sentences, where the shown checkpoints disagree with git.
 * @param all Every row, to tell whether git has a later checkpoint than the record.
 */
export async function checkpointMismatches(
  git: Git,
  call: Call,
  shown: readonly Checkpoint[],
  all: readonly Checkpoint[],
): Promise<string[]> {
  const sentences: string[] = [];
  const rows = shown.filter(({ commit }) => commit !== NOT_COMMITTED);
  for (const [repo, within] of groupBy(rows, (row) => row.repo)) {
    try {
      const repository = await repositoryFor(git, call, repo);
      if (repository !== undefined) sentences.push(...(await compare(repository, within, all)));
    } catch (error) {
      if (!(error instanceof BatonError) || call.signal.aborted) throw error;
      sentences.push(
        `${within.map(({ id }) => id).join(", ")} could not be compared with git. ${oneLine(error.message, 150)}`,
      );
    }
  }
  return sentences;
}

/** No commit of these rows is older, even by a clock that is some hours off. Undefined if a row has no valid time. */
function timeBefore(rows: readonly Checkpoint[]): number | undefined {
  const time = Math.min(Date.now(), ...rows.map(({ time }) => Date.parse(time))) - DAY;
  return time > 0 ? time : undefined;
}

async function compare(
  repository: Repository,
  rows: readonly Checkpoint[],
  all: readonly Checkpoint[],
): Promise<string[]> {
  const latestWith = async (key: string): Promise<TrailedCommit[]> => {
    const found = await repository.findByTrailer(key, { limit: COMMITS_TO_COMPARE, since: timeBefore(rows) });
    // Git stops at the first older commit, which may be a recent one with a wrong date.
    return found.length > 0 ? found : repository.findByTrailer(key, { limit: COMMITS_TO_COMPARE });
  };
  const trailed = await latestWith("Checkpoint");
  const unconfirmed = rows.filter(
    ({ id, commit }) => !trailed.some((one) => one.trailers.Checkpoint === id && one.commit === commit),
  );
  const [existing, records] = await Promise.all([
    repository.existing(unconfirmed.map(({ commit }) => commit)),
    unconfirmed.length === 0 ? [] : latestWith("Checkpoint-Record"),
  ]);
  const sentences: string[] = [];
  for (const row of unconfirmed) {
    const named = existing.get(row.commit);
    const ofId = records.filter(({ trailers }) => trailers["Checkpoint-Record"] === row.id && !("Branch" in trailers));
    // Finding a row's commit takes several commands, so it is done only where the latest commits disagree with the row.
    const mayHaveMoved =
      (ofId.length > 0 || trailed.some(({ trailers }) => trailers.Checkpoint === row.id)) &&
      !ofId.some(({ parents }) => parents[0] === named);
    const now = mayHaveMoved ? await commitOfRow(repository, row, all) : named;
    const start = `${row.id} names ${shortCommit(row.commit) || "no commit"}`;
    if (now === undefined) sentences.push(`${start}, which is not in git.`);
    else if (now !== named) sentences.push(`${start}, but history was rewritten and it is now ${shortCommit(now)}.`);
  }
  const [latest] = trailed;
  const id = latest?.trailers.Checkpoint ?? "";
  if (latest !== undefined && numberOf(id) > highestNumber(all.map((row) => row.id))) {
    sentences.push(`Commit ${shortCommit(latest.commit)} is ${oneLine(id, 20)}, which has no row in CHECKPOINTS.md.`);
  }
  return sentences;
}
