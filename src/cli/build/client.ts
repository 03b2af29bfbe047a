// What `baton build` needs of a coding client.
import type { RunJob } from "../../base/caller.js";
import type { Environment } from "../../base/process/environment.js";

/** The project and its machine, which are the same for every run of one `baton build`. */
export interface BuildHost {
  /** The project's own folder. */
  readonly root: string;
  /** The operator's, without Baton's secrets, and with a PATH that does not lead into the project. */
  readonly environment: Environment;
  /** The further variables that the operator lets commands have. */
  readonly passedVariables: readonly string[];
  /** The state folders and settings files, which no run may read or write. */
  readonly closedPaths: readonly string[];
}

export interface RunSpec {
  readonly job: RunJob;
  readonly prompt: string;
  /** Where the client starts. A builder may write only here, and a reviewer nowhere. */
  readonly folder: string;
  /** An empty private folder for the run's own settings, outside the project. It is deleted afterwards. */
  readonly scratch: string;
  /** The only command that is approved beforehand. */
  readonly check: string | undefined;
  readonly maxCost: number | undefined;
  /** All must reach the client and its hooks, and the token must be written nowhere else. */
  readonly variables: Readonly<Record<"BATON_URL" | "BATON_TOKEN" | "BATON_TASK" | "BATON_RUN", string>>;
}

export interface Launch {
  /** A full path. */
  readonly program: string;
  readonly args: readonly string[];
  /** The whole environment. */
  readonly environment: Environment;
  /** Where to start it, if not in the run's folder. */
  readonly cwd?: string;
  /** For standard input, which is then closed. */
  readonly input: string;
}

/** What one line of a client's output says. */
export interface Report {
  /** For the run's log. Absent where the line is of no use to a person. */
  readonly text?: string;
  /** What the model has just begun, such as `Edit src/a.ts`. */
  readonly action?: string;
  /** Of the whole run so far, in US dollars. */
  readonly cost?: number;
  /** Why the client gives up, where that is not the task's fault. */
  readonly obstacle?: "rate limit" | "signed out";
  /** When a rate limit ends, if the client says so. */
  readonly resetsAt?: number;
}

/** A client that is installed and signed in. */
export interface Client {
  readonly name: string;
  readonly reportsCost: boolean;
  /** What its runs go without on this machine in order to stay confined, and how to change that. */
  readonly limitation?: string;
  /** A sentence for each way in which a run with this job cannot be confined on this machine. */
  exposure(job: RunJob): readonly string[];
  launch(spec: RunSpec): Promise<Launch>;
  /** Reads one line of standard output or standard error. */
  read(line: string): Report;
  /** For a client that says by its exit code why it gave up. */
  obstacleOf?(exitCode: number): Report["obstacle"];
}
