import * as z from "zod";
import { LIMITS } from "../../base/limits.js";
import { DIRECTIONS, type HierarchyNode, hierarchyOf } from "../../execution/code/hierarchy/hierarchy.js";
import { showSymbol, summarise } from "../../execution/code/symbols/describe.js";
import { withSymbol } from "../../execution/code/symbols/lookup.js";
import { lowered } from "../arguments.js";
import { defineTool, READS } from "../tool.js";
import { excludeTests, target } from "./arguments.js";

function linesOf(nodes: readonly HierarchyNode[], indent = ""): string[] {
  return nodes.flatMap((node) => {
    const calls = node.calls?.length ? `, call on line ${node.calls.map(({ line }) => line).join(", ")}` : "";
    return [
      `${indent}- ${showSymbol(node)}${calls}${node.repeated ? " (repeated)" : ""}`,
      ...linesOf(node.children, `${indent}  `),
    ];
  });
}

export const codeHierarchy = defineTool({
  name: "code_hierarchy",
  title: "Call or type hierarchy",
  description: "Shows as a tree who calls a function, what it calls, or the supertypes or subtypes of a type.",
  returns: "`symbol`, and `nodes`, each a symbol with `children`, `calls?: [{path, line, column}]` and `repeated?`.",
  needs: "reader",
  hints: READS,
  input: z.object({
    ...target,
    direction: z.enum(DIRECTIONS).default("callers"),
    depth: z.int().min(1).default(1),
    excludeTests,
  }),
  async run({ direction, depth, excludeTests: withoutTests, ...query }, { call, service }) {
    const request = service("languageServers").beginRequest(call);
    const levels = lowered("depth", depth, LIMITS.codeHierarchyDepth);
    return withSymbol(request, query, async (session, subject) => {
      const { nodes, truncated } = await hierarchyOf(session, subject, {
        direction,
        depth: levels.value,
        withoutTests,
      });
      const symbol = summarise(subject);
      const headline = `${nodes.length === 0 ? "No" : "The"} ${direction} of ${showSymbol(symbol)}`;
      return {
        data: { symbol, direction, nodes, truncated },
        text: [headline, ...linesOf(nodes)].join("\n"),
        notes: [...levels.notes, ...request.notes],
      };
    });
  },
});
