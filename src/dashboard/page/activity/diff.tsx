import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { ChangeDetail } from "../../../changes/types/history.js";
import { asFailure, fetchView } from "../data/client.js";
import type { Loaded } from "../data/live.js";
import { Button } from "../ui/controls.js";
import { Await } from "../ui/layout.js";
import { Path, Tag } from "../ui/marks.js";
import { type DiffLine, type DiffPart, parseDiff } from "./parse-diff.js";

/** Characters that would reorder or hide code, where the owner must see what was really written. */
const HIDDEN = /[\0-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069]/g;
const reveal = (text: string): string =>
  text.replaceAll(HIDDEN, (unit) => `⟨U+${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);

function Line({ kind, text, oldNumber, newNumber }: DiffLine): VNode {
  const Text = kind === "added" ? "ins" : kind === "removed" ? "del" : "span";
  return (
    <div class={kind} data-old={oldNumber} data-new={newNumber}>
      <Text>{reveal(text)}</Text>
    </div>
  );
}

function Part({ heading, fate, lines }: DiffPart): VNode {
  const amount = (wanted: DiffLine["kind"]): number => lines.filter(({ kind }) => kind === wanted).length;
  const [added, removed] = [amount("added"), amount("removed")];
  return (
    <section class="file">
      <header>
        {lines.length > 0 ? <Path path={heading} /> : <span class="path">{heading}</span>}
        {fate && <Tag tone={fate === "created" ? "good" : "bad"}>{fate === "created" ? "New" : "Deleted"}</Tag>}
        <span class="sums">
          {added > 0 && <span class="good">+{added}</span>} {removed > 0 && <span class="bad">−{removed}</span>}
        </span>
      </header>
      {lines.length > 0 && (
        <div class="lines">
          {lines.map((line, index) => (
            <Line key={index} {...line} />
          ))}
        </div>
      )}
    </section>
  );
}

/** A change never changes, so its diff is loaded once, a page at a time. */
export function ChangeDiff({ changeId: id }: { changeId: string }): VNode {
  const [view, setView] = useState<Loaded<ChangeDetail>>({});
  async function loadMore(): Promise<void> {
    const [file, character] = view.data?.next ?? [];
    try {
      const page = await fetchView("change", { id, file, character });
      setView({ data: { ...page, diff: (view.data?.diff ?? "") + page.diff } });
    } catch (error) {
      setView({ ...view, error: asFailure(error) });
    }
  }
  useEffect(() => void loadMore(), []);
  // The same nodes each time, which spares a long diff from being compared at every pulse.
  const parts = useMemo(
    () => parseDiff(view.data?.diff ?? "").map((part, index) => <Part key={index} {...part} />),
    [view.data],
  );
  return (
    <div class="diff">
      <Await view={view}>
        {({ next, principal, time, undoes }) => (
          <>
            {parts}
            {next && <Button onClick={loadMore}>Show more of this diff</Button>}
            <p class="small soft">
              <code>{id}</code> · {new Date(time).toLocaleString()} · with the credential of {principal}
              {undoes && ` · takes back ${undoes}`}
            </p>
          </>
        )}
      </Await>
    </div>
  );
}
