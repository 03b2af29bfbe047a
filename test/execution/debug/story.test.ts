import { expect, test } from "vitest";
import { SHOP } from "../../support/java.js";
import { runTests } from "../run/project.js";
import { launch, needsDebugger, startDebugging, step, valuesOf } from "./debugging.js";

const PRICE = "src/main/java/shop/Price.java";
const PRICE_TEST = "src/test/java/shop/PriceTest.java";

test("an agent breaks a test, finds it among the affected, debugs it, swaps in a fix and sees it pass", async (context) => {
  needsDebugger(context);
  const files = { ...SHOP, [PRICE]: SHOP[PRICE].replace("+ discount", "- discount") };
  const { baton, builder } = await startDebugging({ files, env: { TOOLSETS: "files,git,run,debug" } });
  await builder.ok("str_replace", { path: PRICE, old_str: "amount >= 10", new_str: "amount > 10" });

  const affected = await runTests(builder, { affected: true, coverage: true });
  expect(affected).toMatchObject({ passed: 1, failed: 1, selection: expect.stringMatching(/1 test file.*PriceTest/) });
  expect(affected.failures).toMatchObject([{ name: "bulk()", message: expect.stringContaining("<45> but was: <50>") }]);
  expect(affected.coverage.files[0]).toMatchObject({ path: PRICE, uncovered: "3, 6", partial: "5, 8" });

  const stopped = await launch(builder, { test: "PriceTest#bulk", breakpoints: [{ path: PRICE, line: 9 }] });
  expect(stopped).toMatchObject({
    state: "paused",
    stop: { reason: "breakpoint", breakpointId: "b1", thread: "main" },
    at: { path: PRICE, line: 9, function: "Price.total", source: "return each * amount - discount;" },
    frames: [{ path: PRICE }, { path: PRICE_TEST, line: 16, function: "PriceTest.bulk" }],
  });
  expect(valuesOf(stopped)).toEqual({ each: "5", amount: "10", discount: "0" });
  expect(await builder.ok("debug_inspect", { expression: "amount > 10" })).toMatchObject({ value: "false" });

  await builder.ok("str_replace", { path: PRICE, old_str: "amount > 10", new_str: "amount > 9" });
  expect(await builder.ok("debug_swap")).toMatchObject({
    paths: [PRICE],
    swapped: ["shop.Price"],
    restarted: true,
    at: { path: PRICE_TEST, line: 16 },
  });
  expect(valuesOf(await step(builder, "continue"))).toEqual({ each: "5", amount: "10", discount: "5" });

  const ended = await step(builder, "continue");
  expect(ended).toMatchObject({ sessionId: stopped.sessionId, state: "ended", endReason: "exited", exitCode: 0 });
  expect(ended.output).toMatch(/ 1 tests successful/);
  // The agent's own edit, made while the program ran, is not put down to the program.
  expect(ended.changeId).toBeUndefined();
  expect(await runTests(builder, { affected: true })).toMatchObject({ ok: true, passed: 2 });
  expect(Object.keys(baton.tree()).toSorted()).toEqual(Object.keys(SHOP).toSorted());
});
