import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { findGradle } from "../../../src/execution/code/languages/java/installation.js";
import { startBaton } from "../../support/baton.js";
import { temporaryFolder } from "../../support/folder.js";
import { options } from "./projects.js";

test.skipIf(process.platform === "win32")(
  "the folder above a gradle on the PATH counts only if it is a Gradle",
  async () => {
    const home = temporaryFolder({ "bin/gradle": "" });
    chmodSync(home.path("bin/gradle"), 0o755);
    expect(await findGradle({ PATH: home.path("bin") })).toBeUndefined();
    home.write({ "lib/gradle-launcher-9.0.jar": "" });
    expect(await findGradle({ PATH: home.path("bin") })).toBe(home.root);
  },
);

test("without trust, a JDK inside the workspace does not run the server", async () => {
  const home = temporaryFolder({ "plugins/org.eclipse.equinox.launcher_1.jar": "" });
  const files = { "A.java": "class A {}\n", "jdk/release": 'JAVA_VERSION="25"\n' };
  const baton = await startBaton(options(files, { java: { home: home.root }, env: { JAVA_HOME: home.path("jdk") } }));
  home.write({ jdk: { link: baton.path("jdk") } });
  expect((await (await baton.connect()).fails("diagnostics", {})).message).toContain("lies inside the workspace");
});
