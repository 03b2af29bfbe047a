import { count } from "../../base/wording.js";
import { describeChange } from "../../files/changes/describe-change.js";
import type { EditResult } from "../../files/edits/edits.js";
import type { Reply } from "../tool.js";

/** A change as a reply, with the number of matches where any were replaced. */
export function describeEdits(result: EditResult): Reply {
  const { replacements } = result.value;
  const reply = describeChange(result, replacements === 0 ? {} : { replacements });
  return replacements < 2 ? reply : { ...reply, text: `${count(replacements, "replacement")}. ${reply.text}` };
}
