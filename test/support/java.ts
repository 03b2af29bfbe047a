import { existsSync } from "node:fs";

// All of these come from Debian's packages, which .ci/install/java.sh installs.
const JUNIT_LAUNCHER = "/usr/share/java/junit-platform-console-standalone.jar";
const JACOCO_AGENT = "/usr/share/java/org.jacoco.agent.jar";
/** Enough for an offline `mvn test` of a `pom()`. Treat it as read-only. */
export const MAVEN_REPOSITORY = "/usr/share/maven-repo";

const SUREFIRE = `${MAVEN_REPOSITORY}/org/apache/maven/plugins/maven-surefire-plugin/2.22.3`;

/** Skips a test where JUnit, JaCoCo or the offline Maven repository is missing. */
export function needsJavaLibraries(context) {
  const missing = [JUNIT_LAUNCHER, JACOCO_AGENT, SUREFIRE].find((path) => !existsSync(path));
  if (missing !== undefined) context.skip(`${missing} is missing: see .ci/install/java.sh`);
}

const PLUGINS = { resources: "3.3.0", compiler: "3.10.1", surefire: "2.22.3", jar: "3.3.0" };

const dependency = (group, artifact, version, scope) =>
  `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version><scope>${scope}</scope></dependency>`;

/** A pom with JUnit 4 and the plugin versions that the offline repository holds. `uses` names sibling modules. */
export function pom(artifact, { modules = [], uses = [] } = {}) {
  const plugins = Object.entries(PLUGINS).map(
    ([name, version]) => `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`,
  );
  return `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId>
  <artifactId>${artifact}</artifactId>
  <version>1</version>
  <packaging>${modules.length > 0 ? "pom" : "jar"}</packaging>
  <modules>${modules.map((name) => `<module>${name}</module>`).join("")}</modules>
  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>
    ${[dependency("junit", "junit", "4.x", "test"), ...uses.map((name) => dependency("shop", name, "1", "compile"))].join("\n    ")}
  </dependencies>
  <build><plugins>
    ${plugins.join("\n    ")}
  </plugins></build>
</project>
`;
}

/**
 * A project with no build file. `PriceTest` (JUnit 5) has one test that passes, one that is disabled, and `bulk`, which
 * fails because line 9 of Price.java should subtract. No test reaches line 6. `LabelTest` (JUnit 4) passes.
 */
export const SHOP = {
  "src/main/java/shop/Price.java": `package shop;

public class Price {
  public static int total(int each, int amount) {
    if (amount < 0) {
      throw new IllegalArgumentException("negative amount");
    }
    int discount = amount >= 10 ? each : 0;
    return each * amount + discount;
  }
}
`,
  "src/main/java/shop/Label.java": `package shop;

public class Label {
  public static String of(String name) {
    return "[" + name + "]";
  }
}
`,
  "src/test/java/shop/PriceTest.java": `package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;

class PriceTest {
  @Test
  void single() {
    assertEquals(5, Price.total(5, 1));
  }

  @Test
  void bulk() {
    assertEquals(45, Price.total(5, 10));
  }

  @Test
  @Disabled
  void later() {}
}
`,
  "src/test/java/shop/LabelTest.java": `package shop;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class LabelTest {
  @Test
  public void brackets() {
    assertEquals("[tea]", Label.of("tea"));
  }
}
`,
};

/** Settings under which the short-lived JVMs of a test take less time. */
export const QUICK_JVMS = {
  JDK_JAVA_OPTIONS: "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
  RUN_ENV: "JDK_JAVA_OPTIONS",
};
