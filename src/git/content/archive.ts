import type { Version } from "../../files/changes/changes.js";
import type { Checkout } from "../checkout.js";
import { batchFrom } from "../running/batches.js";

/** Those versions whose exact bytes a commit on some branch or tag holds. A loose object would not do: git prunes it. */
export async function committedAmong(checkout: Checkout, versions: readonly Version[]): Promise<Version[]> {
  const committed: Version[] = [];
  for (let start = 0; start < versions.length;) {
    const batch = batchFrom(versions, start);
    start += batch.length;
    const paths = checkout.only(...batch.map(({ path }) => path));
    const listing = await checkout.run([
      "rev-list",
      "--objects",
      "--no-object-names",
      "--branches",
      "--tags",
      ...paths,
    ]);
    const reachable = new Set(listing.split("\n"));
    for (const version of batch) {
      const hash = checkout.objectHash("blob", version.size);
      for await (const chunk of version.read()) hash.update(chunk);
      if (reachable.has(hash.digest("hex"))) committed.push(version);
    }
  }
  return committed;
}
