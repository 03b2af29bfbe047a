import { LIMITS } from "../../base/limits.js";
import { moveKeys } from "../../base/paths.js";
import { count, listSome, showName } from "../../base/wording.js";
import { canCheckSyntax, newSyntaxError } from "../syntax/syntax.js";
import type { CheckedPath } from "../workspace/checked-path.js";

const MOST_NOTES = 12;

const BUILD_FOLDERS = String.raw`\.github/(?:workflows|actions)|\.(?:circleci|buildkite|ci|woodpecker|husky|devcontainer|mvn)`;

const BUILD_NAMES = [
  String.raw`\.(?:gitlab-ci|travis|drone|pre-commit-config)\.ya?ml|(?:azure|bitbucket)-pipelines\.ya?ml|jenkinsfile`,
  String.raw`(?:[^/]*\.)?(?:docker|container)file(?:\.[^/]*)?|(?:docker-)?compose(?:\.[^/]*)?\.ya?ml`,
  String.raw`(?:gnu)?makefile|justfile|rakefile|gemfile|cmakelists\.txt|meson\.build|[^/]*\.(?:mk|bazel|csproj)`,
  String.raw`package\.json|pom\.xml|[^/]*\.gradle(?:\.kts)?|gradlew|mvnw|cargo\.toml|build\.rs|go\.mod`,
  String.raw`pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|composer\.json`,
].join("|");

const BUILD_FILE = new RegExp(`(?:^|/)(?:(?:${BUILD_FOLDERS})(?:/|$)|(?:${BUILD_NAMES})$)`, "i");

/** CI and build files run as code later, often with more rights than the agent has, so a change deserves a look. */
function buildFileNote(paths: readonly string[]): string | undefined {
  const names = [...new Set(paths.filter((path) => BUILD_FILE.test(path)))].map(showName);
  if (names.length === 0) return undefined;
  return `This changes CI, Docker or build files, which decide what code runs later: ${listSome(names)}. Tell the user.`;
}

/** What one run of a plan has to tell the caller, beyond the diff. */
export class EditReport {
  /** The matches that `replace` and `regex` edits changed. */
  replacements = 0;
  /** The real names of all that was changed, made, moved or deleted. */
  readonly touched = new Set<string>();
  private readonly remarks = new Set<string>();
  private readonly parsable = new Map<string, { before: string; after: string }>();
  private readonly unchecked = new Set<string>();
  private warnings: Promise<string[]> | undefined;

  constructor(private readonly signal: AbortSignal) {}

  note(text: string): void {
    this.remarks.add(text);
  }

  changed(path: CheckedPath, before: string, after: string): void {
    if (before === after) return;
    this.touched.add(path.realRelative);
    if (before === "" || !canCheckSyntax(path.relative, after)) return;
    const known = this.parsable.get(path.relative);
    if (known === undefined && this.parsable.size === LIMITS.syntaxCheckedFiles) this.unchecked.add(path.relative);
    else this.parsable.set(path.relative, { before: known?.before ?? before, after });
  }

  /** A warning about syntax goes with its file to a new name, and lapses when there is none. */
  moved(path: string, newPath: string | undefined): void {
    moveKeys(this.parsable, path, newPath);
  }

  notes(): string[] {
    const notes = [...this.remarks].slice(0, MOST_NOTES);
    if (this.remarks.size > MOST_NOTES) notes.push(`${count(this.remarks.size - MOST_NOTES, "more note")} left out.`);
    const aboutBuild = buildFileNote([...this.touched]);
    return aboutBuild === undefined ? notes : [aboutBuild, ...notes];
  }

  /** The first call starts the check. It never fails, since the caller must hear that the change was applied. */
  syntaxWarnings(): Promise<string[]> {
    return (this.warnings ??= this.checkSyntax());
  }

  private async checkSyntax(): Promise<string[]> {
    const warnings: string[] = [];
    let unchecked = this.unchecked.size;
    for (const [path, { before, after }] of this.parsable) {
      const fault = await newSyntaxError(path, before, after, this.signal).catch(() => "failed" as const);
      if (fault === "failed") unchecked++;
      if (typeof fault !== "object") continue;
      warnings.push(
        `${showName(path)} parsed as ${fault.language} before this change, and now has a syntax error at line ${fault.line}, column ${fault.column}: ${fault.message}.`,
      );
    }
    return unchecked === 0 ? warnings : [...warnings, `Syntax was not checked in ${count(unchecked, "changed file")}.`];
  }
}
