import { beforeEach, expect, test } from "vitest";
import { launch, lineOf, needsDebugger, startDebugging, step, valuesOf } from "./debugging.js";

beforeEach(needsDebugger);

// The folders do not match the package, and the file is saved as on Windows.
const PATH = "code/Store.java";
const STORE = `package shop.stock;

import java.math.BigDecimal;
import java.util.*;

public class Store {
  enum Size { SMALL, LARGE }
  record Item(String name, Size size, BigDecimal price, Item next) {}
  static final String CITY = "Zürich ☕";

  static int twice(int number) {
    int doubled = number * 2;
    return doubled;
  }

  public static void main(String[] args) throws Exception {
    Item tea = new Item("tea", Size.LARGE, new BigDecimal("2.50"), null);
    int[] squares = new int[1000];
    for (int i = 0; i < squares.length; i++) {
      squares[i] = i * i;
    }
    var prices = new HashMap<>(Map.of("tea", 3, "a \\"b\\"", 4));
    var byItem = Map.of(tea, 'x');
    List<Object> kinds = List.of(new ArrayList<>(List.of(1, 2)), new LinkedList<>(List.of(1, 2)), Arrays.asList(1, 2),
        List.of(1), new TreeSet<>(List.of(3, 1, 2)), new LinkedHashSet<>(List.of(2, 1)), new TreeMap<>(Map.of(2, 4, 1, 3)),
        Collections.unmodifiableList(List.of(1, 2, 3)), new HashMap<>(), new HashSet<>(List.of(7)));
    String story = "ab😀".repeat(30_000);
    var built = List.of(new StringBuilder("café"), new StringBuffer("tea ☕"), new StringBuilder());
    int result = twice(21);
    System.out.println("result " + result + " " + String.join("|", args));
    try {
      Integer.parseInt("many");
    } catch (NumberFormatException expected) {
      java.nio.file.Files.writeString(java.nio.file.Path.of("report.txt"), "done");
    }
    throw new IllegalStateException("closed");
  }
}
`;
const at = (text, more = {}) => ({ path: PATH, line: lineOf(STORE, text), ...more });

test("a main class is stepped through and read, from its entry to its uncaught exception", async () => {
  const files = { [PATH]: STORE.replaceAll("\n", "\r\n"), ".gitattributes": "* -text" };
  const { baton, builder } = await startDebugging({ files });
  const inspect = (expression, more = {}) => builder.ok("debug_inspect", { expression, ...more });
  const refusal = (expression) => builder.fails("debug_inspect", { expression });

  expect((await builder.ok("debug_session", { action: "list" })).targets).toEqual([
    { kind: "main", name: "shop.stock.Store", path: PATH },
  ]);
  expect(await launch(builder, { args: ["a b", "", "&c=%20+", "@x"] })).toMatchObject({ stop: { reason: "entry" } });
  expect(await builder.fails("debug_step", { action: "over" })).toMatchObject({ code: "CONFLICT" });

  const add = [
    at("squares[i] =", { condition: 'i > 0 && i % 70 == 0 && tea.name.equals("tea") && tea.size == Size.LARGE' }),
    at("twice(21)", { condition: "missing > 1" }),
    { path: PATH, line: lineOf(STORE, "static int twice") - 1 },
  ];
  const pending = await builder.ok("debug_breakpoints", { add });
  expect(pending.breakpoints.map(({ state }) => state)).toEqual(["pending", "pending", "pending"]);
  expect(valuesOf(await step(builder, "continue")).i).toBe("70");

  // A refused breakpoint leaves the others as they were.
  const halfGood = { add: [at("int doubled"), at("return doubled", { condition: "tea.toString()" })], clear: true };
  expect((await builder.fails("debug_breakpoints", halfGood)).message).toContain("calls toString()");
  expect((await builder.ok("debug_breakpoints")).breakpoints).toMatchObject([
    { id: "b1", state: "set", hits: 1 },
    { id: "b2", state: "set", hits: 0 },
    { id: "b3", state: "noCode" },
  ]);
  expect((await builder.ok("debug_breakpoints", { remove: ["b1"] })).notes).toContainEqual(
    expect.stringMatching(/^Removed b1 \S+\.java:\d+/),
  );

  const stopped = await step(builder, "continue");
  expect(stopped.stop).toMatchObject({ breakpointId: "b2", conditionError: expect.stringContaining("called missing") });
  expect(valuesOf(stopped)).toMatchObject({
    args: 'String[](4) ["a b", "", "&c=%20+", "@x"]',
    tea: expect.stringMatching(/^Store\$Item#\d+ \{name="tea", size=LARGE, price=2.50, next=null\}$/),
    built: expect.stringMatching(/\[StringBuilder#\d+ "café", StringBuffer#\d+ "tea ☕", StringBuilder#\d+ ""\]$/),
    squares: "int[](1000) [0, 1, 4, 9, 16, …]",
    story: expect.stringMatching(/^"(ab😀){50}"… \(120000 characters\)$/),
  });
  expect(Object.values(valuesOf(await inspect("kinds"))).map((text: any) => text.replace(/.*?\(/, "("))).toEqual([
    "(2) [1, 2]",
    "(2) [1, 2]",
    "(2) [1, 2]",
    "(1) [1]",
    "(3) [1, 2, 3]",
    "(2) [2, 1]",
    "(2) [1=3, 2=4]",
    "(3) [1, 2, 3]",
    "(0) []",
    "(1) [7]",
  ]);

  const answers = {
    CITY: '"Zürich ☕"',
    "Store.CITY.length()": "8",
    'prices["tea"] + squares[3] * 2': "21",
    'prices.get("none") == null && !prices.isEmpty()': "true",
    "built[1].length()": "5",
    "kinds[6][2]": "4",
    "byItem[#0] == 'x'": "true",
    "-(7 / 2) < -2.5": "true",
    "tea.next != null && tea.next.name == 1": "false",
  };
  for (const [expression, value] of Object.entries(answers)) {
    expect(await inspect(expression)).toMatchObject({ name: expression, value });
  }
  // Each member's name is the step that leads to it.
  for (const owner of ["tea", "prices", "byItem"]) {
    for (const { name, value } of (await inspect(owner)).variables)
      expect((await inspect(owner + name)).value).toBe(value);
  }
  expect(await refusal("tea.nmae")).toMatchObject({ code: "NOT_FOUND", suggestion: expect.stringContaining("name") });
  expect((await refusal("tea.next.name")).message).toBe("null has no field name.");
  expect((await refusal("squares[1000]")).message).toBe("int[](1000) has no element 1000.");
  for (const bad of ["squares[", "result = 1", "1 / 0", '"open', "tea.name + 1", "(".repeat(500)]) {
    expect(await refusal(bad)).toMatchObject({ code: "INVALID_ARGUMENT" });
  }

  async function everyPage(expression) {
    const values: string[] = [];
    let cursor;
    do {
      const page = await inspect(expression, { limit: 500, cursor });
      values.push(...page.variables.map(({ value }) => value));
      cursor = page.nextCursor;
    } while (cursor);
    return values;
  }
  expect(await everyPage("squares")).toEqual(Array.from({ length: 1000 }, (_, i) => String(i * i)));
  expect((await everyPage("story")).map((part) => JSON.parse(part)).join("")).toBe("ab😀".repeat(30_000));

  const { nextCursor } = await inspect("squares");
  const inside = await step(builder, "into");
  expect(inside).toMatchObject({ stop: { reason: "step" }, at: { function: "Store.twice", ...at("int doubled") } });
  for (const handle of [{ frameId: stopped.at.frameId }, { cursor: nextCursor }]) {
    expect(await builder.fails("debug_inspect", { expression: "squares", ...handle })).toMatchObject({
      code: "CONFLICT",
      message: expect.stringContaining("earlier stop"),
    });
  }
  const { frames } = await builder.ok("debug_inspect", { view: "stack" });
  expect(await inspect("squares.length", { frameId: frames[1].frameId })).toMatchObject({ value: "1000" });
  expect(valuesOf(await step(builder, "over"))).toEqual({ number: "21", doubled: "42" });
  expect((await step(builder, "out")).at).toMatchObject(at("twice(21)"));

  await builder.ok("debug_breakpoints", { add: [{ exception: "IllegalArgumentException" }] });
  const thrown = await step(builder, "continue");
  expect(thrown).toMatchObject({
    stop: { exception: 'java.lang.NumberFormatException: For input string: "many"' },
    at: at("parseInt"),
  });
  await builder.ok("debug_breakpoints", { add: [{ exception: "Throwable", uncaughtOnly: true }] });
  const uncaught = await step(builder, "continue");
  expect(uncaught).toMatchObject({ stop: { reason: "exception" }, at: at("closed") });
  expect(await inspect("$exception.detailMessage")).toMatchObject({ value: '"closed"' });

  const ended = await step(builder, "continue");
  expect(ended).toMatchObject({ state: "ended", exitCode: 1, files: [{ path: "report.txt" }] });
  expect(thrown.output + uncaught.output + ended.output).toMatch(/^result 42 a b\|\|&c=%20\+\|@x\nException in thread/);
  expect(ended.notes).toEqual([`It never stopped at ${PATH}:${add[2].line}.`]);
  expect((await builder.fails("debug_inspect")).message).toContain("exited with code 1");
  await builder.ok("undo", { changeId: ended.changeId });
  expect(Object.keys(baton.tree())).not.toContain("report.txt");
});
