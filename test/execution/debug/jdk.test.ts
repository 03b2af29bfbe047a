import { join } from "node:path";
import { expect, test } from "vitest";
import { MAVEN_REPOSITORY, pom } from "../../support/java.js";
import { needsServers } from "../code/projects.js";
import { launch, needsDebugger, startDebugging, step } from "./debugging.js";

const PATH = "src/main/java/Hello.java";
const HELLO = `public class Hello {
  static String word() { return "old"; }
  public static void main(String[] args) {
    System.out.println(word());
  }
}
`;

test("a program that Maven built with a newer JAVA_HOME is launched and swapped with that JDK", async (context) => {
  needsDebugger(context);
  needsServers(context, "java");
  const prefix = process.env.TEST_JDTLS_HOME!;
  const { baton, builder } = await startDebugging({
    files: { "pom.xml": pom("hello").replaceAll(">17<", ">21<"), [PATH]: HELLO, ".gitignore": "target\n" },
    env: { JAVA_HOME: join(prefix, "lib/jvm"), RUN_READABLE: prefix },
    config: { java: { mavenRepository: MAVEN_REPOSITORY } },
  });
  expect(await launch(builder, { breakpoints: [{ path: PATH, line: 4 }] })).toMatchObject({ state: "paused" });
  baton.write({ [PATH]: HELLO.replace("old", "new") });
  await builder.ok("debug_swap");
  expect(await step(builder, "continue")).toMatchObject({ exitCode: 0, output: expect.stringContaining("new") });
});
