import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { spawnBaton } from "../../support/baton.js";

test("a file that an editor keeps replacing is never said to be missing", async () => {
  const baton = await spawnBaton({ files: { "a.txt": "saved 0" } });
  let saves = 0;
  const editor = async () => {
    while (++saves < 500) {
      await writeFile(join(baton.root, "a.tmp"), `saved ${saves}`);
      await rename(join(baton.root, "a.tmp"), join(baton.root, "a.txt"));
      await sleep(5);
    }
  };
  const failures: string[] = [];
  const reader = async () => {
    const client = await baton.connect();
    while (saves < 500) {
      const { isError, text } = await client.call("read_file", { path: "a.txt" });
      if (isError || !text.includes("saved")) failures.push(text);
    }
  };
  await Promise.all([editor(), ...Array.from({ length: 8 }, reader)]);
  expect(failures).toEqual([]);
});
