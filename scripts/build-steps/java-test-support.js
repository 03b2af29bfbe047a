// The files that run_tests hands to a JVM or to Gradle.
import { copyFileSync } from "node:fs";
import { join } from "node:path";

export default function copyJavaTestSupport({ root, dist }) {
  for (const name of ["JacocoToLcov.java", "baton.init.gradle"]) {
    copyFileSync(join(root, "src/execution/run/tests/java", name), join(dist, "execution/run/tests/java", name));
  }
}
