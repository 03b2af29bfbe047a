/** Adds values to the list under a key, which it starts if need be. */
export function addTo<Key, Value>(lists: Map<Key, Value[]>, key: Key, ...values: Value[]): void {
  if (lists.get(key)?.push(...values) === undefined) lists.set(key, values);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

/**
 * The same as `{ ...object, ...more }`, for what every call passes through. In Node 20 and 22, a literal that starts with
 * a spread and then adds a field gets a new hidden class each time, which slows all the code that reads it.
 */
export function extend<T extends object, More extends object>(object: T, more: More): Omit<T, keyof More> & More {
  return Object.assign({}, object, more);
}

/** Whether a value of JSON is an object, and neither null nor a list. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
