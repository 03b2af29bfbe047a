import { mkdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import type { Call } from "../../base/caller.js";
import { writtenSince } from "../../base/host-files.js";
import { isWithin } from "../../base/paths.js";
import { allFinished } from "../../base/waiting.js";
import type { Changes } from "../../files/changes/changes.js";
import type { ScratchCheckout } from "../../git/checkouts/scratch.js";
import type { Repository } from "../../git/repository.js";
import type { Script } from "../run/commands.js";
import { withWorkspaceNames } from "../run/host-paths.js";
import type { Jobs } from "../run/jobs/jobs.js";
import { inShellWithOneOutput } from "../run/shell.js";
import { Listings } from "../sandbox/listings.js";
import type { PauseSwitch } from "../sandbox/pause-switch.js";
import { relocate, spellingsOfRoot } from "../sandbox/relocation.js";
import type { RootStandIn, Sandbox } from "../sandbox/sandbox.js";
import { failuresFirst } from "./failures.js";
import type { InstalledPackages } from "./package-sets.js";
import { isPackages, type Lender, type LenderParts, type Loan, makeRoomFor, type Offer } from "./lender.js";

export interface CheckParts extends LenderParts {
  readonly settings: LenderParts["settings"] & {
    readonly projectSetup: string | undefined;
    readonly checkSeconds: number;
  };
  readonly changes: Changes;
  readonly sandbox: Sandbox;
  readonly pause: PauseSwitch;
  readonly jobs: Jobs;
  readonly lender: Lender;
}

/** A commit to check, which need not be on any branch. */
export interface CheckTarget {
  readonly repository: Repository;
  readonly tip: string | null;
  readonly commit: string;
  /** Ignored files that are not lent, since they are part of the work under test. */
  readonly withheld: readonly string[];
  /** When work on it began in the project's folder. What was written there since may be part of that work too. */
  readonly beganAt?: number | undefined;
  /** An isolated task's worktree, in which its builder may have installed packages since that was made. */
  readonly worktree?: { readonly repository: Repository; readonly readyAt: number };
}

export interface ScriptRun {
  /** Undefined for PROJECT_SETUP. */
  readonly script: Script | undefined;
  /** Null when it was stopped. */
  readonly exitCode: number | null;
  readonly output: string;
}

export interface CheckOutcome extends Pick<Offer, "unlent"> {
  readonly isStale: boolean;
  readonly passed: readonly ScriptRun[];
  readonly failure: ScriptRun | undefined;
  /** Finds the tracked files that the checks changed in their checkout, which is in use until this has settled. */
  readonly changed: () => Promise<readonly string[]>;
}

const NO_FILES = async (): Promise<string[]> => [];
const OUTPUT_BYTES = 12_000;
/** Of lent folders, those that are mounted, and those whose copies stay from one check to the next. */
const MOST_FOLDERS = 100;
/** What merely running a program writes among its packages. */
const CACHE = /\/(\.[^/]+|__pycache__)\//;

/** Runs checks, one call at a time among all processes, which the landing queue sees to. */
export class Checks {
  private readonly listings = new Listings();

  constructor(private readonly parts: CheckParts) {}

  obstacle(): Promise<string | undefined> {
    return this.parts.sandbox.obstacle();
  }

  /**
   * Runs scripts until one fails: in a scratch checkout of the target, or with none in the project's folder.
   * @param jobs Where the caller's tool `process` looks, if it has one.
   */
  async run(call: Call, scripts: readonly Script[], target?: CheckTarget, jobs?: Jobs): Promise<CheckOutcome> {
    if (target === undefined) return this.runInPlace(call, scripts, jobs);
    const passed: ScriptRun[] = [];
    const { lender, store, sandbox } = this.parts;
    const { repository, tip, commit } = target;
    const checkout = repository.scratchCheckout(join(await realpath(store.folder), "checkout"));
    let [, offer] = await allFinished([checkout.checkOut(commit), lender.offer(repository, tip, commit)]);
    const installed = await this.install(call, checkout, target, offer, jobs);
    if (installed !== undefined && "output" in installed)
      return { passed, failure: installed, changed: NO_FILES, unlent: offer.unlent, isStale: false };
    if (installed !== undefined) {
      await lender.packageSets.keep(repository, tip, commit, installed, call.signal);
      offer = await lender.offer(repository, tip, commit);
    }

    const withheld = [...new Set([...target.withheld, ...(await this.workAmong(offer.loans, target))])];
    let changed: CheckOutcome["changed"] = NO_FILES;
    let failure: ScriptRun | undefined;
    for (const [position, script] of scripts.entries()) {
      const before = await changed();
      // Each script starts from the commit's files, whatever the previous one changed.
      if (position > 0 || installed !== undefined) await checkout.checkOut(commit);
      const standIn = await this.prepare(
        call,
        checkout,
        { ...target, withheld },
        offer.loans,
        await sandbox.canOverlay(),
      );
      const run = await this.runScript(call, script, standIn, jobs);
      if (run.exitCode === 0) passed.push(run);
      else failure = run;
      // With no sandbox, a program that a check has left running may still write there.
      const look = (): Promise<string[]> => (sandbox.confines ? checkout.finish(standIn.kept) : checkout.changed());
      changed = async () => [...new Set([...before, ...(await look())])];
      if (failure !== undefined) break;
    }
    return {
      passed,
      failure,
      changed,
      unlent: [...new Set([...target.withheld, ...offer.unlent, ...withheld])],
      isStale: offer.packageSet === undefined,
    };
  }

  /** The lent files that an agent wrote, or that changed during the task. A fresh clone lacks them, so the check must too. */
  private async workAmong(loans: readonly Loan[], { beganAt }: CheckTarget): Promise<string[]> {
    const { workspace, changes, lender } = this.parts;
    const work: string[] = [];
    for (const { name } of loans.filter(({ isNeeded }) => !isNeeded)) {
      const since = (time: number): Promise<string[]> => writtenSince(workspace.root, name, time).catch(() => []);
      const journaled = (await since(0)).filter((file) => changes.pathHistory.last(file)?.deleted === false);
      work.push(...journaled, ...(beganAt === undefined ? [] : await since(beganAt)));
    }
    return work.filter((file) => !lender.isNamed(file) && !isPackages(file));
  }

  /** The packages for a changed lockfile: from PROJECT_SETUP, or else from the worktree of the task that changed it. */
  private async install(
    call: Call,
    checkout: ScratchCheckout,
    target: CheckTarget,
    { loans, packageSet, changesLockfile }: Offer,
    jobs: Jobs | undefined,
  ): Promise<InstalledPackages | ScriptRun | undefined> {
    const { lender, settings } = this.parts;
    const { worktree } = target;
    if (settings.projectSetup === undefined) {
      if (worktree === undefined || !changesLockfile) return undefined;
      const { top } = worktree.repository;
      const names = (await worktree.repository.ignoredEntries()).filter(isPackages);
      // A package that the task has patched would pass here and in no clone.
      if (target.withheld.some(isPackages)) return undefined;
      for (const name of names) {
        const written = await writtenSince(top, name, worktree.readyAt);
        if (written.some((file) => !CACHE.test(file.slice(name.length)))) return { top, root: top, names };
      }
      return undefined;
    }

    // Setup is skipped where matching packages exist. A project that was only just cloned has none.
    if (packageSet !== undefined && (packageSet.slot !== undefined || loans.some(({ name }) => isPackages(name))))
      return undefined;
    const standIn = await this.prepare(call, checkout, target, loans, false);
    const setup = await this.runScript(call, { command: settings.projectSetup, network: true }, standIn, jobs);
    if (setup.exitCode !== 0) return { ...setup, script: undefined };
    const isFromProject = (name: string): boolean =>
      lender.isNamed(name) || loans.some((loan) => loan.name === name && !loan.isNeeded);
    const names = (await checkout.ignored()).filter((name) => !isFromProject(name) && !lender.withholds(name));
    return { top: checkout.top, root: checkout.root, names };
  }

  private async prepare(
    { signal }: Call,
    checkout: ScratchCheckout,
    { repository, commit, withheld }: CheckTarget,
    offered: readonly Loan[],
    canOverlay: boolean,
  ): Promise<RootStandIn & { readonly kept: readonly string[] }> {
    const { lender, sandbox, workspace } = this.parts;
    // A sandbox shows nothing beside the root.
    const loans = offered.filter(({ name }) => !(sandbox.confines && name.startsWith("../")));
    // A mount shows all of its folder, so one that holds a withheld file is copied.
    const isLentWhole = ({ name, isFolder, isNeeded }: Loan): boolean =>
      isFolder && isNeeded && !withheld.some((file) => isWithin(name, file));
    const mounted = canOverlay ? loans.filter(isLentWhole).slice(0, MOST_FOLDERS) : [];
    const copied = loans.filter((loan) => !mounted.includes(loan));
    const kept = copied.flatMap(({ name, isFolder }) => (isFolder ? [name] : [])).slice(0, MOST_FOLDERS);
    const from = checkout.root === checkout.top ? spellingsOfRoot(workspace) : [repository.top];
    const fill = async (): Promise<void> => {
      await checkout.clean(kept);
      await lender.copy(copied, checkout.root, {
        skips: (name) => withheld.includes(name),
        relocate: (text) => (sandbox.confines ? text : relocate(text, from, checkout.top)),
        signal,
      });
    };
    await fill().catch(async () => {
      signal.throwIfAborted();
      // An earlier check may have left a read-only folder.
      await checkout.remake(commit);
      await fill();
    });
    const overlays: Loan[] = [];
    for (const loan of mounted) {
      if (await makeRoomFor(checkout.root, `${loan.name}/`))
        overlays.push({ ...loan, source: await realpath(loan.source) });
    }
    await mkdir(checkout.root, { recursive: true });
    return { folder: checkout.root, overlays, isOpen: lender.isNamed, listings: this.listings, kept };
  }

  private async runInPlace(call: Call, scripts: readonly Script[], jobs: Jobs | undefined): Promise<CheckOutcome> {
    const passed: ScriptRun[] = [];
    const outcome = { passed, changed: NO_FILES, unlent: [], isStale: false };
    for (const script of scripts) {
      const run = await this.runScript(call, script, undefined, jobs);
      if (run.exitCode !== 0) return { ...outcome, failure: run };
      passed.push(run);
    }
    return { ...outcome, failure: undefined };
  }

  private async runScript(
    call: Call,
    script: Script,
    standIn: RootStandIn | undefined,
    callersJobs: Jobs | undefined,
  ): Promise<ScriptRun> {
    const { sandbox, workspace, settings, pause, store } = this.parts;
    const { command, network, timeoutSeconds = settings.checkSeconds } = script;
    const job = await (callersJobs ?? this.parts.jobs).start(call, {
      title: command,
      cwd: standIn ? undefined : await workspace.resolve(".", "read"),
      sandbox,
      timeoutSeconds,
      async work(execute) {
        await execute(inShellWithOneOutput(command), { standIn, ...(network && { network: "host" }) });
        return undefined;
      },
    });
    const { exitCode, stoppedFor } = await job.finish(call.signal);
    const named = (text: string): string =>
      withWorkspaceNames(standIn ? text.replaceAll(standIn.folder, workspace.root) : text, workspace).trimEnd();
    if (exitCode === 0) return { script, exitCode, output: named(job.output.overview(0, OUTPUT_BYTES).text) };

    store.checkPresent();
    pause.check(call.caller);
    // Being stopped by a pause is no verdict on the code, and the line above shows that the pause is over.
    if (stoppedFor === "pause") return this.runScript(call, script, standIn, callersJobs);
    const { text, isCut } = failuresFirst(job.output, OUTPUT_BYTES);
    const remarks = [
      ...(stoppedFor === undefined ? [] : [job.explainStop(stoppedFor)]),
      ...(isCut && callersJobs ? [`The tool process has the whole output, as ${job.id}.`] : []),
    ];
    return { script, exitCode, output: [named(text), ...remarks].join("\n") };
  }
}
