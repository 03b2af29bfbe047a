import { hasSpareDescriptors } from "./descriptors.js";
import { BatonError } from "./errors.js";

/** Node 20 opens all the modules that one imports at once. The largest library that is loaded late takes this many. */
const DESCRIPTORS_TO_IMPORT = 64;

/** Makes a value when it is first needed, and keeps it. After a failure, the next use tries again. */
export function lazy<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () =>
    (made ??= make().catch((error: unknown) => {
      made = undefined;
      throw error;
    }));
}

/** `lazy` for an import while the server runs. Node 20 never repeats one that failed, so it needs descriptors to spare. */
export function lazyImport<T>(load: () => Promise<T>): () => Promise<T> {
  return lazy(async () => {
    if (hasSpareDescriptors(DESCRIPTORS_TO_IMPORT)) return load();
    throw new BatonError("UNAVAILABLE", "The server has too many files open.", "Try again in a moment.", {
      retryable: true,
    });
  });
}

/** Works a value out once for each object, and keeps it for as long as that object lives. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    let value = values.get(key);
    if (value === undefined) values.set(key, (value = compute(key)));
    return value;
  };
}
