/** The JSON Schema of what a tool, prompt or command accepts stands under this key, and has rules of its own. */
export const INPUT = "$input";

/** Programs branch on the values of these fields, so a shape keeps the value and not only its type. */
const ENUMERATED =
  /^(access|action|code|endReason|error|kind|outcome|reason|role|severity|state|status|stoppedFor|type)$/;

const isObject = (value: any) => typeof value === "object" && value !== null && !Array.isArray(value);
const show = (value: unknown) => JSON.stringify(value) ?? "nothing";

export const mapValues = (object: object, map: (value: any, key: string) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));

export const distinct = (items: unknown[]) => [...new Set(items.map(show))].toSorted().map((item) => JSON.parse(item));

/** A JSON value with types in place of its content. A list keeps each different shape of its items once. */
export function shapeOf(value: any, field = ""): any {
  if (Array.isArray(value)) return distinct(value.map((item) => shapeOf(item)));
  if (isObject(value)) return mapValues(value, shapeOf);
  if (typeof value === "string" && ENUMERATED.test(field) && /^[a-z][\w-]*$/i.test(value)) return `=${value}`;
  return value === null ? null : typeof value;
}

/** A schema without its descriptions, which any release may reword. */
export function bareSchema(schema: any): any {
  const { description: _, properties, items, ...rest } = schema;
  return { ...rest, properties: properties && mapValues(properties, bareSchema), items: items && bareSchema(items) };
}

/** An item that lacks a field is further off than one in which the field has changed. */
const distance = (lines: string[]) => lines.length + lines.filter((line) => line.endsWith(" is gone")).length;

/** One line for each thing that `then` offered and `now` does not. Additions give none. */
export function breaks(then: any, now: any, path = ""): string[] {
  if (now === undefined) return [`${path} is gone`];
  if (isObject(then) && isObject(now)) {
    return Object.keys(then).flatMap((key) =>
      key === INPUT ? schemaBreaks(then[key], now[key], path) : breaks(then[key], now[key], `${path}/${key}`),
    );
  }
  if (Array.isArray(then) && Array.isArray(now)) {
    // Order is free. An item that no longer has a match is reported against the nearest one.
    return then.flatMap((item) => {
      const misses = now.map((candidate) => breaks(item, candidate, `${path}[]`));
      const [nearest] = misses.toSorted((a, b) => distance(a) - distance(b));
      return nearest && (isObject(item) || nearest.length === 0) ? nearest : [`${path} has lost ${show(item)}`];
    });
  }
  return then === now ? [] : [`${path} was ${show(then)} and is ${show(now)}`];
}

/** Whether a keyword that is there now still accepts all that it did. Any keyword not named here must stay as it was. */
function stillAccepts(keyword: string, then: any, now: any) {
  if (keyword === "type") return [then].flat().every((type) => [now].flat().some((other) => covers(other, type)));
  if (keyword === "enum") return then?.every((value) => now.includes(value));
  if (keyword === "required") return now.every((name) => then?.includes(name));
  if (/^(min|exclusiveMin)/.test(keyword)) return now <= then;
  if (/^(max|exclusiveMax)/.test(keyword)) return now >= then;
  if (keyword === "additionalProperties" && (now === true || then === false)) return true;
  // To state a default that was implicit changes no call. The tours show it if the behaviour has changed too.
  return show(then) === show(now) || (keyword === "default" && then === undefined);
}

const covers = (wider: string, type: string) => wider === type || (wider === "number" && type === "integer");

function schemaBreaks(then: any, now: any, path: string): string[] {
  if (now === undefined) return [`${path} is gone`];
  const { properties = {}, items, ...before } = then;
  const { properties: propertiesNow = {}, items: itemsNow, ...after } = now;
  // To drop a keyword accepts more, except that callers rely on a default.
  const changed = Object.keys({ ...before, ...after }).filter((keyword) =>
    keyword in after ? !stillAccepts(keyword, before[keyword], after[keyword]) : keyword === "default",
  );
  return [
    ...changed.map((keyword) => `${path}: ${keyword} was ${show(before[keyword])} and is ${show(after[keyword])}`),
    ...Object.keys(properties).flatMap((name) =>
      schemaBreaks(properties[name], propertiesNow[name], `${path}/${name}`),
    ),
    ...(itemsNow ? schemaBreaks(items ?? {}, itemsNow, `${path}[]`) : []),
  ];
}
