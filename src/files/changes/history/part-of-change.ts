import { invalid } from "../../../base/errors.js";
import { ancestorsOf, lineage } from "../../../base/paths.js";
import { showName } from "../../../base/wording.js";
import { isMove, isSwap, kindOf, type Move, pathsOf, type Step } from "../journal/steps.js";
import type { Tree } from "../planning/tree.js";

/** The steps to take back for one name. */
export async function partOfChange(name: string, steps: readonly Step[], tree: Tree): Promise<Step[]> {
  const moves = steps.filter(isMove);
  const names = namesTiedTo(name, moves);
  const chosen = new Set(steps.filter(({ path }) => lineage(path).some((each) => names.has(each))));
  demandStillThere(chosen, moves);

  // A deleted folder on the way comes back with its own mode, which may be what kept its files private.
  const onTheWay = new Set([...chosen].flatMap(pathsOf).flatMap(ancestorsOf));
  for (const step of steps.filter(isSwap)) {
    const isNeeded = kindOf(step) === "folder" && onTheWay.has(step.path);
    if (isNeeded && (await tree.find(step.path)) === undefined) chosen.add(step);
  }
  return steps.filter((step) => chosen.has(step));
}

/** Both ends of each move within the name, and so on: a file goes back with the edits that it got on the way. */
function namesTiedTo(name: string, moves: readonly Move[]): Set<string> {
  const endsWithin = new Map<string, string[]>();
  for (const ends of moves.map(pathsOf)) {
    for (const key of ends.flatMap(lineage)) if (!endsWithin.get(key)?.push(...ends)) endsWithin.set(key, [...ends]);
  }
  const names = new Set([name]);
  for (const known of names) for (const end of endsWithin.get(known) ?? []) names.add(end);
  return names;
}

/** A step cannot be taken back alone once a later one has moved its folder away. */
function demandStillThere(chosen: ReadonlySet<Step>, moves: readonly Move[]): void {
  const leftAt = new Map(moves.filter((move) => !chosen.has(move)).map(({ from, stage }) => [from, stage]));
  for (const step of chosen) {
    const folders = pathsOf(step).flatMap(ancestorsOf);
    const moved = folders.find((folder) => (leftAt.get(folder) ?? -1) > step.stage);
    if (moved === undefined) continue;
    throw invalid(
      `The same change went on to move the folder ${showName(moved)}, which goes back whole.`,
      "Pass that folder as path.",
    );
  }
}
