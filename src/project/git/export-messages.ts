// The authors and messages of an export's commits.
import type { OldCommit } from "../../git/branches/rewrite.js";
import { trailersOf } from "../../git/commits/message.js";
import type { Board } from "../board.js";
import { oneLine } from "../wording.js";

/** What becomes one commit: adjacent commits of a task, or a single commit of none. */
export interface CommitGroup {
  readonly taskId: string | undefined;
  readonly commits: [OldCommit, ...OldCommit[]];
}

export interface Description {
  /** The message, without the trailers that the export adds. */
  readonly text: string;
  readonly agents: readonly string[];
  /** The author of a commit that is not known to be an agent's. */
  readonly person?: string | undefined;
}

/** If the export were merged back, these would be taken for the record. */
const RECORD_TRAILER = /(?<=\n)(Checkpoint|Checkpoint-Record|Verified|Task-Commit|Takes-Out|Branch): .*\n?/g;
const WORK_TRAILER = /(?<=\n)(Task|Agent): .*\n?/g;
const AGENT_AS_AUTHOR = /^(.*) <[^<]*@baton\.invalid>$/;
const SUBJECT_LENGTH = 100;

const subjectOf = (text: string): string => text.split("\n", 1)[0] ?? "";

function describeCommit({ message, author }: OldCommit): Description {
  const agent = trailersOf(message).Agent;
  if (agent === undefined) {
    const name = AGENT_AS_AUTHOR.exec(author)?.[1];
    const text = message.replaceAll(RECORD_TRAILER, "").trimEnd();
    return name === undefined ? { text, agents: [], person: author } : { text, agents: [name] };
  }
  // Above the trailers, a line such as "Verified: by hand" is part of the summary.
  const end = Math.max(0, message.trimEnd().lastIndexOf("\n\n"));
  const text = message.slice(0, end) + message.slice(end).replaceAll(RECORD_TRAILER, "").replaceAll(WORK_TRAILER, "");
  return { text: text.trimEnd(), agents: [agent] };
}

/** A checkpoint with a long first line has a shortened subject, and its whole summary below. */
function summaryIn(text: string): string {
  const [, start, rest = ""] = /^([^\n]*)…\n\n(.*)/s.exec(text) ?? [];
  return start !== undefined && rest.startsWith(start) ? rest : text;
}

export function describeGroup(board: Board, { taskId, commits }: CommitGroup): Description {
  if (taskId === undefined) return describeCommit(commits[0]);
  const parts = commits.map(describeCommit);
  const title = oneLine(board.find(taskId)?.title ?? "", SUBJECT_LENGTH);
  const paragraphs = parts.map(({ text }, position) => (title === "" && position === 0 ? text : summaryIn(text)));
  const agents = parts.flatMap((part) => part.agents);
  // A commit made with plain git names no agent, but the checkpoint that adopted it does.
  const adopter = board.checkpointsOf(taskId).at(-1)?.author;
  return {
    text: [...new Set([title, ...paragraphs])].filter(Boolean).join("\n\n"),
    agents: agents.length === 0 && adopter ? [adopter] : agents,
  };
}

export function commitMessageOf({ text, agents }: Description, coauthors: readonly string[] = []): string {
  const trailers = new Set([
    ...agents.map((agent) => `Agent: ${agent}\n`),
    ...coauthors.map((person) => `Co-authored-by: ${person}\n`),
  ]);
  return trailers.size === 0 ? `${text}\n` : `${text}\n\n${[...trailers].join("")}`;
}

/** One message for all: the heading's first line, and below it the subject of each part. */
export function squashedMessage(heading: string, parts: readonly Description[]): string {
  const subjects = new Set(parts.map(({ text }) => `- ${subjectOf(text)}`));
  const text = `${oneLine(subjectOf(heading), SUBJECT_LENGTH)}\n\n${[...subjects].join("\n")}`;
  const people = parts.flatMap(({ person }) => person ?? []);
  return commitMessageOf({ text, agents: parts.flatMap(({ agents }) => agents) }, people);
}
