import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { DetailPosition } from "../../../../files/changes/history/types.js";
import { asFailure, fetchView } from "../data/client.js";
import type { Loaded } from "../data/live.js";
import { Button } from "../ui/controls.js";
import { Await, Problem } from "../ui/layout.js";
import { Path, Tag } from "../ui/marks.js";
import { type ChangedSpan, changedSpans } from "./changed-spans.js";
import { type DiffLine, type DiffPart, parseDiff } from "./parse-diff.js";

/** Characters that would reorder or hide code, where the owner must see what was really written. */
const HIDDEN = /[\0-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069]/g;
const reveal = (text: string): string =>
  text.replaceAll(HIDDEN, (unit) => `⟨U+${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);

function Line({ kind, text, oldNumber, newNumber, span }: DiffLine & { span: ChangedSpan | undefined }): VNode {
  const Text = kind === "added" ? "ins" : kind === "removed" ? "del" : "span";
  const [start, end] = span ?? [0, 0];
  return (
    <div class={kind} data-old={oldNumber} data-new={newNumber}>
      <Text>
        {reveal(text.slice(0, start))}
        {start < end && <mark>{reveal(text.slice(start, end))}</mark>}
        {reveal(text.slice(end))}
      </Text>
    </div>
  );
}

function Part({ heading, fate, lines }: DiffPart): VNode {
  const amount = (wanted: DiffLine["kind"]): number => lines.filter(({ kind }) => kind === wanted).length;
  const [added, removed] = [amount("added"), amount("removed")];
  const spans = changedSpans(lines);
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
            <Line key={index} {...line} span={spans.get(index)} />
          ))}
        </div>
      )}
    </section>
  );
}

export interface LoadedDiff {
  readonly diff: string;
  readonly footnotes: readonly string[];
  readonly next?: () => Promise<LoadedDiff>;
}

/** A diff that is loaded once, a page at a time. */
export function Diff({ first }: { first: () => Promise<LoadedDiff> }): VNode {
  const [view, setView] = useState<Loaded<LoadedDiff>>({});
  const load = (fetchPage: () => Promise<LoadedDiff>): Promise<void> =>
    fetchPage().then(
      (page) =>
        setView({
          data: {
            ...page,
            diff: (view.data?.diff ?? "") + page.diff,
            footnotes: [...new Set([...(view.data?.footnotes ?? []), ...page.footnotes])],
          },
        }),
      (error: unknown) => setView({ ...view, error: asFailure(error) }),
    );
  useEffect(() => void load(first), []);
  // The same nodes each time, which spares a long diff from being compared at every pulse.
  const parts = useMemo(
    () => parseDiff(view.data?.diff ?? "").map((part, index) => <Part key={index} {...part} />),
    [view.data],
  );
  return (
    <div class="diff">
      <Await view={view.data ? { data: view.data } : view}>
        {({ next, footnotes }) => (
          <>
            {parts}
            {view.error && <Problem>{view.error.message}</Problem>}
            {next && <Button onClick={() => load(next)}>Show more of this diff</Button>}
            {footnotes.length > 0 && <p class="small soft">{footnotes.join(" ")}</p>}
          </>
        )}
      </Await>
      {view.data === undefined && view.error?.isTransient && <Button onClick={() => load(first)}>Try again</Button>}
    </div>
  );
}

async function pageOfChange(id: string, [file, character]: DetailPosition = [0, 0]): Promise<LoadedDiff> {
  const { diff, next, time, principal, undoes } = await fetchView("change", { id, file, character });
  const parts = [id, new Date(time).toLocaleString(), `with the credential of ${principal}`];
  const footnote = [...parts, ...(undoes ? [`takes back ${undoes}`] : [])].join(" · ");
  return { diff, footnotes: [footnote], next: next && (() => pageOfChange(id, next)) };
}

export function ChangeDiff({ changeId }: { changeId: string }): VNode {
  return <Diff key={changeId} first={() => pageOfChange(changeId)} />;
}
