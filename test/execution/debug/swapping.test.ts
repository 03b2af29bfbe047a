import { beforeEach, expect, test } from "vitest";
import { MAVEN_REPOSITORY, pom } from "../../support/java.js";
import { needs } from "../../support/programs.js";
import { launch, lineOf, needsDebugger, startDebugging, step } from "./debugging.js";

beforeEach(needsDebugger);

const PATH = "src/main/java/Greeter.java";
const GREETER = `public class Greeter {
  static class Late {
    static String word() { return "old late"; }
  }

  static String greet() {
    return "old greeting";
  }

  public static void main(String[] args) {
    System.out.println(greet());
    System.out.println(greet() + ", " + Late.word());
  }
}
`;

test("a Maven build for Java 8 takes new bodies, also of classes that load later, and says why it refuses more", async (context) => {
  needs(context, "mvn");
  const { baton, builder } = await startDebugging({
    files: { "pom.xml": pom("greeter").replaceAll(">17<", ">8<"), ".gitignore": "target/", [PATH]: GREETER },
    config: { java: { mavenRepository: MAVEN_REPOSITORY } },
  });
  const breakpoints = [{ path: PATH, line: lineOf(GREETER, "old greeting") }];
  expect(await launch(builder, { main: "Greeter", breakpoints })).toMatchObject({ state: "paused" });
  expect((await builder.fails("debug_swap")).message).toBe("No Java source has changed since the launch.");

  const refusals = [
    ["int count;", "adds, removes or changes a field"],
    ["void more() {}", "adds a method or a lambda"],
    ["int", `does not compile:\n${PATH}:1: error`],
  ];
  for (const [member, message] of refusals) {
    baton.write({ [PATH]: GREETER.replace("{", `{ ${member}`).replaceAll("old", "refused") });
    expect(await builder.fails("debug_swap")).toMatchObject({
      code: "CHECK_FAILED",
      message: expect.stringContaining(message),
    });
  }

  baton.write({
    [PATH]: GREETER.replace('"old greeting"', "Words.greeting()").replace("old late", "new late"),
    "src/main/java/Words.java": 'class Words { static String greeting() { return "new greeting"; } }',
  });
  const swap = await builder.ok("debug_swap", { restart: false });
  expect(swap).toMatchObject({ swapped: ["Greeter"], restarted: false, state: "paused" });
  expect(swap.notes).toEqual([
    expect.stringMatching(/not loaded yet: Greeter\$Late, Words/),
    expect.stringMatching(/keep the old code.*: main/),
  ]);

  const again = await step(builder, "continue");
  expect(again).toMatchObject({ stop: { breakpointId: "b1" } });
  const ended = await step(builder, "continue");
  expect(again.output + ended.output).toBe("old greeting\nnew greeting, new late\n");
});
