import type { VNode } from "preact";
import { linkTo, useRoute } from "../data/route.js";
import { Segments } from "../ui/layout.js";
import { Calls } from "./calls.js";
import { Changes } from "./changes.js";
import { Deleted } from "./deleted.js";

export const ACTIVITY_PAGES = ["changes", "calls", "deleted"] as const;

const LISTS = {
  changes: { label: "Changes", List: Changes },
  calls: { label: "Calls", List: Calls },
  deleted: { label: "Deleted files", List: Deleted },
};

export function ActivityPage(): VNode {
  const { page, query } = useRoute();
  const current = ACTIVITY_PAGES.find((name) => name === page) ?? "changes";
  const { List } = LISTS[current];
  const choices = ACTIVITY_PAGES.map((name) => ({
    label: LISTS[name].label,
    href: linkTo(name, { agent: query.agent }),
    current: name === current,
  }));
  return (
    <>
      <header class="toolbar">
        <h1>Activity</h1>
        <Segments label="Kinds of activity" choices={choices} />
      </header>
      <List />
    </>
  );
}
