import { LIMITS } from "../../base/limits.js";
import { pace } from "../../base/pace.js";
import { tidy } from "../markdown/escaping.js";
import { shorten } from "../wording.js";
import { markdownEntries } from "./task-list-markdown.js";
import { type ListEntry, idKey, orderOf } from "./task-list-order.js";

/** A task of a list that another tool or a person wrote. */
export interface ImportedTask {
  readonly title: string;
  readonly details: string;
  /** It is blocked when a dependency cannot be read. */
  readonly status: "todo" | "blocked" | "done" | "dropped";
  /** Positions in the returned list. */
  readonly dependsOn: readonly number[];
  /** Warnings for the importer, such as a dependency that could not be read. */
  readonly notes: readonly string[];
}

/** The tasks of a Markdown list or of Task Master's `tasks.json`. Empty when the text holds no task. */
export async function readTaskList(text: string): Promise<ImportedTask[]> {
  const source = text.replace(/^\ufeff/, "");
  const { entries, remarks } = taskMasterEntries(source) ?? (await markdownEntries(source));
  const order = await orderOf(entries, remarks);
  const tasks: ImportedTask[] = [];
  for (const [position, { label, place, status, ...entry }] of entries.entries()) {
    await pace();
    const whole = tidy(entry.title).replaceAll(/\s+/g, " ");
    const title =
      whole.length > LIMITS.handoffTitleCharacters ? shorten(whole, LIMITS.handoffTitleCharacters - 1) : whole;
    const origin = [label && `as ${label}`, place && `under ${place}`].filter(Boolean).join(" ");
    const fullText = entry.fullText ?? (title === whole ? "" : whole);
    tasks.push({
      title,
      details: tidy([origin && `Listed ${origin}`, fullText, entry.body].filter(Boolean).join("\n\n")),
      status: status === "todo" && order[position]?.isIncomplete ? "blocked" : status,
      dependsOn: order[position]?.dependsOn ?? [],
      notes: [...entry.notes, ...(order[position]?.notes ?? [])],
    });
  }
  return tasks;
}

type JsonObject = Readonly<Record<string, unknown>>;

const fieldsOf = (value: unknown): JsonObject => (typeof value === "object" && value !== null ? { ...value } : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const textOf = (value: unknown): string =>
  typeof value === "string" || typeof value === "number" ? `${value}`.trim() : "";

/** Task Master keeps `{tasks}`, or one such list for each tag. Subtasks are steps. Undefined unless the text is JSON. */
function taskMasterEntries(text: string): { entries: ListEntry[]; remarks: string[] } | undefined {
  let file: JsonObject;
  try {
    file = fieldsOf(JSON.parse(text));
  } catch {
    return undefined;
  }
  const tags = Array.isArray(file.tasks) ? { "": file } : file;
  const entries = Object.entries(tags).flatMap(([tag, list]) =>
    listOf(fieldsOf(list).tasks)
      .map(fieldsOf)
      .filter((task) => textOf(task.title) !== "")
      .map((task): ListEntry => ({
        id: idKey(textOf(task.id)),
        scope: shorten(tag, 100),
        label: textOf(task.id),
        place: shorten(tag, 100),
        title: textOf(task.title),
        body: [describe(task), ...listOf(task.subtasks).map(fieldsOf).map(describeStep)].join("\n\n").trim(),
        status: statusOf(task),
        order: "free",
        statements: listOf(task.dependencies).map((id) => `Depends on: ${textOf(id) || "?"}`),
        notes: /^(?:deferred|blocked|in-progress|review)$/.test(textOf(task.status))
          ? [`The list has it as "${textOf(task.status)}". It was read as still to do.`]
          : [],
      })),
  );
  return { entries, remarks: [] };
}

function statusOf({ status }: JsonObject): ListEntry["status"] {
  if (status === "done" || status === "completed") return "done";
  return status === "cancelled" ? "dropped" : "todo";
}

function describe(task: JsonObject): string {
  const test = textOf(task.testStrategy);
  return [textOf(task.description), textOf(task.details), test && `Test: ${test}`].filter(Boolean).join("\n\n");
}

function describeStep(step: JsonObject): string {
  const box = { todo: "[ ]", done: "[x]", dropped: "[-]" }[statusOf(step)];
  const after = listOf(step.dependencies).map(textOf).join(", ");
  const head = `- ${box} ${textOf(step.id)}. ${textOf(step.title)}${after && ` (after ${after})`}`;
  return `${head}\n${describe(step)}`.trim().replaceAll(/\n(?!\n)/g, "\n  ");
}
