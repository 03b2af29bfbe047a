import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count } from "../../../../base/wording.js";
import type { ChangedFile } from "../../../../files/changes/types.js";
import type { ResultOf, Truncated } from "../../api.js";
import { useLive } from "../data/live.js";
import { usePreview } from "../data/preview.js";
import { setQuery, useRoute } from "../data/route.js";
import { PauseSwitch } from "../shell/pause.js";
import { Button, Dialog } from "../ui/controls.js";
import { Await } from "../ui/layout.js";
import { inLocalTime, Path, Tag, type Tone } from "../ui/marks.js";
import { formatCount } from "../ui/numbers.js";
import { SelectField } from "../ui/select.js";

type Preview = ResultOf<"preview_undo_by">;

const SPANS: readonly [string, string][] = [
  ["10m", "10 min ago"],
  ["30m", "30 min ago"],
  ["60m", "An hour ago"],
  ["1440m", "A day ago"],
  ["", "The start"],
];

const FATES: Readonly<Record<ChangedFile["action"], { label: string; tone: Tone }>> = {
  created: { label: "Restore", tone: "good" },
  changed: { label: "Revert", tone: "plain" },
  deleted: { label: "Delete", tone: "bad" },
  moved: { label: "Move back", tone: "plain" },
};

function Rest({ items, total }: Truncated<unknown>): VNode | null {
  return total > items.length ? <li class="soft">And {formatCount(total - items.length)} more</li> : null;
}

function Effects({ files, commits, notes }: Preview): VNode {
  return (
    <>
      {notes.map((note) => (
        <p key={note}>{inLocalTime(note)}</p>
      ))}
      {files.total > 0 && <h3>{count(files.total, "file")}</h3>}
      <ul class="effects" aria-label="Files">
        {files.items.map(({ path, action }) => (
          <li key={path}>
            <Path path={path} /> <Tag tone={FATES[action].tone}>{FATES[action].label}</Tag>
          </li>
        ))}
        <Rest {...files} />
      </ul>
      {commits.total > 0 && (
        <div>
          <h3>{count(commits.total, "commit")} with this work</h3>
          <p class="soft">Commits stay as they are. The branch keeps the work until you commit the undo.</p>
        </div>
      )}
      <ul class="effects" aria-label="Commits">
        {commits.items.map(({ commit, subject }) => (
          <li key={commit}>
            {subject} <code class="soft">{commit.slice(0, 7)}</code>
          </li>
        ))}
        <Rest {...commits} />
      </ul>
    </>
  );
}

/** Takes back what the address's `takeBack` did since its `since`, which is an ISO time or a span in minutes. */
export function TakeBackDialog({ by, names }: { by: string; names: readonly string[] }): VNode {
  const { act, pulse } = useLive();
  const { since: chosen = "" } = useRoute().query;
  // A span becomes a time at once, so that it does not move on between the preview and the click.
  const minutes = /^(\d{1,6})m$/.exec(chosen)?.[1];
  const since = useMemo(
    () => (minutes ? new Date(pulse.now - Number(minutes) * 60_000).toISOString() : chosen || undefined),
    [chosen],
  );
  const preview = usePreview("preview_undo_by", { by, since });
  const close = (): void => setQuery({ takeBack: undefined, since: undefined });

  async function takeBack(): Promise<void> {
    const request = { by, since, expected: preview.data?.digest ?? "" };
    if (await act("undo_by", request, ({ fileCount }) => `Took back the work in ${count(fileCount, "file")}.`)) close();
    else preview.reload();
  }
  const isTime = chosen !== "" && minutes === undefined;
  return (
    <Dialog wide title="Take back work" onClose={close}>
      <div class="fields">
        <SelectField
          label="Agent"
          value={by}
          options={names.map((name) => [name, name])}
          onChange={(takeBack) => setQuery({ takeBack })}
        />
        <SelectField
          label="Since"
          value={chosen}
          options={isTime ? [[chosen, inLocalTime(chosen)], ...SPANS] : SPANS}
          onChange={(span) => setQuery({ since: span })}
        />
      </div>
      <Await view={preview}>{(effects) => <Effects {...effects} />}</Await>
      {preview.error?.isTransient && <Button onClick={preview.reload}>Try again</Button>}
      {preview.attempt > 0 && pulse.pausedAt === null && (
        <p class="soft">If the agent is still at work, pause first.</p>
      )}
      <footer>
        <PauseSwitch />
        <Button onClick={close}>Cancel</Button>
        <Button kind="danger" disabled={pulse.readOnly || !preview.data?.files.total} onClick={takeBack}>
          Take back
        </Button>
      </footer>
    </Dialog>
  );
}
