import * as z from "zod";
import { cutToLength } from "../../base/budget.js";
import { isObject } from "../../base/collections.js";
import { invalid } from "../../base/errors.js";
import { nearest } from "../../base/nearest.js";
import { showName } from "../../base/wording.js";
import { KEEPS_EMPTY } from "../arguments.js";
import { ArgumentSize } from "./argument-size.js";
import type { JsonSchema } from "./catalogue.js";
import { ADDED_ARGUMENTS } from "./clients.js";

const MOST_PROBLEMS = 8;

/** What coercing the arguments of one call needs, and gathers. */
interface Coercion {
  readonly input: z.ZodObject;
  readonly problems: string[];
  readonly size: ArgumentSize;
}

/** Coerces loosely typed arguments, validates them, and names all that is still wrong in one error. */
export function parseArguments(args: unknown, input: z.ZodObject, schema: JsonSchema): Record<string, unknown> {
  const problems: string[] = [];
  const size = new ArgumentSize();
  size.add(args);
  const coerced = coerce(args ?? {}, schema, "", { input, problems, size });
  const parsed = input.safeParse(coerced);
  if (parsed.success && problems.length === 0) return parsed.data;

  // Options slow a parse down, so only a call that fails gets them.
  const { error } = input.safeParse(coerced, { error: describeIssue });
  for (const { path, message } of error?.issues.slice(0, MOST_PROBLEMS) ?? []) {
    const name = path.reduce<string>(nameOf, "");
    problems.push(`${name || "The arguments"} ${message.replace(/\.$/, "")}.`);
  }
  throw invalid(
    problems.slice(0, MOST_PROBLEMS).join(" "),
    `This tool takes: ${Object.keys(schema.properties ?? {}).join(", ")}.`,
  );
}

function nameOf(parent: string, key: PropertyKey): string {
  if (typeof key === "number") return `${parent}[${key}]`;
  return parent === "" ? String(key) : `${parent}.${String(key)}`;
}

function coerce(value: unknown, schema: JsonSchema, name: string, coercion: Coercion): unknown {
  const text = typeof value === "string" ? value.trim() : undefined;
  switch (schema.type) {
    case "integer":
    case "number":
      return text !== undefined && /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : value;
    case "boolean":
      return text !== undefined && /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : value;
    case "string":
      if (Number.isSafeInteger(value)) return String(value);
      return schema.enum?.find((option) => String(option).toLowerCase() === text?.toLowerCase()) ?? value;
    case "array": {
      const list = text === undefined ? value : (fromJson(text, coercion) ?? value);
      const items: unknown[] = Array.isArray(list) ? list : [list];
      return items.map((item, index) => coerce(item, schema.items ?? {}, nameOf(name, index), coercion));
    }
    case "object": {
      const record = text === undefined ? value : fromJson(text, coercion);
      if (!isObject(record)) return value;
      return schema.additionalProperties ? record : coerceFields(record, schema, name, coercion);
    }
    default:
      return value;
  }
}

function coerceFields(
  record: Record<string, unknown>,
  { properties = {}, required = [] }: JsonSchema,
  name: string,
  coercion: Coercion,
): Record<string, unknown> {
  const { input, problems } = coercion;
  const fields: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(record)) {
    const schema = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (schema !== undefined) {
      const field = nameOf(name, key);
      // Some models fill in every argument, with null or "" for those that they do not mean.
      const isFiller = value === "" && !required.includes(key) && !keepsEmpty(input, field);
      if (value !== null && value !== undefined && !isFiller) fields[key] = coerce(value, schema, field, coercion);
    } else if (problems.length < MOST_PROBLEMS && !ADDED_ARGUMENTS.includes(key)) {
      const near = nearest(key, Object.keys(properties));
      const unknown = `Unknown argument ${showName(nameOf(name, cutToLength(key, 100)))}.`;
      // The error's own suggestion lists only the outermost arguments.
      const fitting = name === "" ? "" : ` ${name} takes: ${Object.keys(properties).join(", ")}.`;
      problems.push(unknown + (near === undefined ? fitting : ` Did you mean ${near}?`));
    }
  }
  return fields;
}

/** Follows a name such as `tasks[0].details` to its schema, and tells whether that is marked. */
function keepsEmpty(type: z.core.$ZodType | undefined, name: string): boolean {
  if (name === "") return type !== undefined && KEEPS_EMPTY.get(type) !== undefined;
  if (type instanceof z.ZodOptional || type instanceof z.ZodDefault || type instanceof z.ZodArray) {
    return keepsEmpty(type.unwrap(), name);
  }
  const [key = "", ...rest] = name.replaceAll(/\[\d+\]/g, "").split(".");
  return type instanceof z.ZodObject && keepsEmpty((type.shape as z.ZodRawShape)[key], rest.join("."));
}

function fromJson(text: string, { size }: Coercion): unknown {
  let json: unknown;
  try {
    json = /^[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
  size.add(json);
  return json;
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

/** Words that follow the argument's name. A schema's own message should read the same way. */
function describeIssue(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return "is required";
  const unit = issue.origin === "string" ? " characters" : issue.origin === "array" ? " items" : "";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}`;
    case "invalid_value":
      return `must be one of: ${issue.values.join(", ")}`;
    case "too_small":
      if (unit !== "" && issue.minimum === 1) return "must not be empty";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}${unit}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}${unit}`;
    default:
      return "is not valid";
  }
}
