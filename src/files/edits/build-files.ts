import { listSome, showName } from "../../base/wording.js";

const FOLDERS = String.raw`\.github/(?:workflows|actions)|\.(?:circleci|buildkite|ci|woodpecker|husky|devcontainer|mvn)`;

const NAMES = [
  String.raw`\.(?:gitlab-ci|travis|drone|pre-commit-config)\.ya?ml|(?:azure|bitbucket)-pipelines\.ya?ml|jenkinsfile`,
  String.raw`(?:[^/]*\.)?(?:docker|container)file(?:\.[^/]*)?|(?:docker-)?compose(?:\.[^/]*)?\.ya?ml`,
  String.raw`(?:gnu)?makefile|justfile|rakefile|gemfile|cmakelists\.txt|meson\.build|[^/]*\.(?:mk|bazel|csproj)`,
  String.raw`package\.json|pom\.xml|[^/]*\.gradle(?:\.kts)?|gradlew|mvnw|cargo\.toml|build\.rs|go\.mod`,
  String.raw`pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|composer\.json`,
].join("|");

const BUILD_FILE = new RegExp(`(?:^|/)(?:(?:${FOLDERS})(?:/|$)|(?:${NAMES})$)`, "i");

/** Such files run as code later, often with more rights than the agent has, so a change to one deserves a look. */
export function buildFileNote(paths: readonly string[]): string | undefined {
  const names = [...new Set(paths.filter((path) => BUILD_FILE.test(path)))].map(showName);
  if (names.length === 0) return undefined;
  return `This changes CI, Docker or build files, which decide what code runs later: ${listSome(names)}. Tell the user.`;
}
