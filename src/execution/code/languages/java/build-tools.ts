import { baseOf, lineage, parentOf } from "../../../../base/paths.js";

export type BuildTool = "maven" | "gradle";

export const BUILD_FILES: Readonly<Record<BuildTool, readonly string[]>> = {
  maven: ["pom.xml"],
  gradle: ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
};

/** For a project with both builds: the one that tests, the debugger and the language server use, then the fallback. */
export function inOrderOfChoice(preferred: BuildTool = "maven"): [BuildTool, BuildTool] {
  return preferred === "maven" ? ["maven", "gradle"] : ["gradle", "maven"];
}

/** The build files of one tool that lie in or below a folder which has both builds. */
export function duplicateBuildFiles(files: readonly string[], tool: BuildTool): string[] {
  const filesOf = (one: BuildTool): string[] => files.filter((file) => BUILD_FILES[one].includes(baseOf(file)));
  const withMaven = new Set(filesOf("maven").map(parentOf));
  const withBoth = new Set(
    filesOf("gradle")
      .map(parentOf)
      .filter((folder) => withMaven.has(folder)),
  );
  return filesOf(tool).filter((file) => lineage(file).some((folder) => withBoth.has(folder)));
}
