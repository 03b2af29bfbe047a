import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Pulse } from "../../api.js";
import { AccessPage } from "../access/access.js";
import { ACTIVITY_PAGES, ActivityPage } from "../activity/activity.js";
import { BoardPage } from "../board/board.js";
import { LiveContext, useLive } from "../data/live.js";
import { linkTo, useRoute } from "../data/route.js";
import { FiguresPage } from "../figures/figures.js";
import { Button } from "../ui/controls.js";
import { Icon, type IconName, Logo } from "../ui/icon.js";
import { Problem } from "../ui/layout.js";
import { When } from "../ui/marks.js";
import { useOutcomes } from "./outcomes.js";

interface NavSection {
  readonly title: string;
  readonly icon: IconName;
  readonly pages: readonly [string, ...string[]];
  readonly Page: () => VNode;
}

const SECTIONS: readonly [NavSection, ...NavSection[]] = [
  { title: "Board", icon: "board", pages: ["board"], Page: BoardPage },
  { title: "Activity", icon: "activity", pages: ACTIVITY_PAGES, Page: ActivityPage },
  { title: "Access", icon: "key", pages: ["access"], Page: AccessPage },
  { title: "Figures", icon: "figures", pages: ["figures"], Page: FiguresPage },
];

function PauseSwitch(): VNode {
  const { pulse, act } = useLive();
  const paused = pulse.pausedAt !== null;
  const outcome = paused ? "Agents can write again." : "Paused. Agents can only read.";
  return (
    <button
      type="button"
      class="switch"
      role="switch"
      aria-checked={paused}
      title="Stop running commands, and make the workspace read-only for every agent"
      onClick={() => void act("pause", { paused: !paused }, outcome)}
    >
      Pause
    </button>
  );
}

function TopBar({ current, isLive }: { current: NavSection; isLive: boolean }): VNode {
  const { pulse, act } = useLive();
  const { signInId: id } = pulse;
  return (
    <header class="top">
      <div class="brand" title={`Baton ${pulse.version}`}>
        <Logo />
        <span class="product">Baton</span>
        <span class="workspace cut">{pulse.workspace}</span>
      </div>
      <nav aria-label="Sections">
        {SECTIONS.map((section) => (
          <a
            key={section.title}
            href={linkTo(section.pages[0])}
            aria-current={section === current ? "page" : undefined}
          >
            <Icon name={section.icon} />
            {section.title}
          </a>
        ))}
      </nav>
      <span class={`beat ${isLive ? "good" : "bad"}`}>{isLive ? "Live" : "Offline"}</span>
      <PauseSwitch />
      {id !== null && (
        <Button kind="quiet" label="Sign out" onClick={() => act("sign_out", { id }, "Signed out.")}>
          <Icon name="leave" />
        </Button>
      )}
    </header>
  );
}

interface ShellProps {
  readonly pulse: Pulse;
  /** Why the last pulse failed. */
  readonly trouble: string | undefined;
  readonly actions: number;
  readonly onActed: () => void;
}

export function Shell({ pulse, trouble, actions, onActed }: ShellProps): VNode {
  const { page } = useRoute();
  const { act, outcomes } = useOutcomes(onActed);
  const section = SECTIONS.find(({ pages }) => pages.includes(page)) ?? SECTIONS[0];
  const title = `${pulse.pausedAt === null ? section.title : "Paused"} · ${pulse.workspace} · Baton`;
  useEffect(() => void (document.title = title), [title]);
  useEffect(() => scrollTo(0, 0), [section]);

  return (
    <LiveContext.Provider value={{ pulse, actions, act }}>
      <TopBar current={section} isLive={trouble === undefined} />
      <main class="page">
        {trouble && <Problem>{trouble} What you see may be out of date. The page keeps trying.</Problem>}
        {pulse.pausedAt !== null && (
          <div class="notice warn">
            <Icon name="pause" />
            <div>
              <strong>
                Paused <When time={pulse.pausedAt} />.
              </strong>{" "}
              Agents can read, but not write or run commands. What you do here still works.
            </div>
          </div>
        )}
        {pulse.readOnly && (
          <div class="notice accent">
            <Icon name="warning" />
            <div>Baton was started read-only, so nothing here can change a file.</div>
          </div>
        )}
        <section.Page />
      </main>
      {outcomes}
    </LiveContext.Provider>
  );
}
