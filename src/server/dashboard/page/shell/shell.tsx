import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Pulse } from "../../api.js";
import { AccessPage } from "../access/access.js";
import { ACTIVITY_PAGES, ActivityPage } from "../activity/activity.js";
import { BoardPage } from "../board/board.js";
import { ConnectPage } from "../connect/connect.js";
import { PROJECT, type RequestFailed } from "../data/client.js";
import { isAnyViewBehind, LiveContext, OVERDUE, useLive } from "../data/live.js";
import { linkTo, useRoute } from "../data/route.js";
import { FiguresPage } from "../figures/figures.js";
import { OVERVIEW_PAGE, ProjectsPage, Switcher } from "../projects/projects.js";
import { Button } from "../ui/controls.js";
import { Icon, type IconName, Logo } from "../ui/icon.js";
import { Problem } from "../ui/layout.js";
import { When } from "../ui/marks.js";
import { useOutcomes } from "./outcomes.js";
import { PauseSwitch } from "./pause.js";

interface NavSection {
  readonly title: string;
  readonly icon: IconName;
  readonly pages: readonly [string, ...string[]];
  readonly Page: () => VNode;
}

const SECTIONS: readonly [NavSection, ...NavSection[]] = [
  { title: "Board", icon: "board", pages: ["board"], Page: BoardPage },
  { title: "Activity", icon: "activity", pages: ACTIVITY_PAGES, Page: ActivityPage },
  { title: "Connect", icon: "plug", pages: ["connect"], Page: ConnectPage },
  { title: "Access", icon: "key", pages: ["access"], Page: AccessPage },
  { title: "Figures", icon: "figures", pages: ["figures"], Page: FiguresPage },
];

const OVERVIEW: NavSection = { title: "Projects", icon: "board", pages: [OVERVIEW_PAGE], Page: ProjectsPage };

const CONNECTIONS = {
  live: { label: "Live", tone: "good" },
  waiting: { label: "Waiting", tone: "warn" },
  offline: { label: "Offline", tone: "bad" },
} as const;

function connectionOf(trouble: RequestFailed | undefined): keyof typeof CONNECTIONS {
  if (trouble !== undefined && trouble !== OVERDUE) return "offline";
  return trouble !== undefined || isAnyViewBehind() ? "waiting" : "live";
}

function TopBar({ current, trouble }: { current: NavSection; trouble: RequestFailed | undefined }): VNode {
  const { pulse, act } = useLive();
  const { signInId: id } = pulse;
  const { label, tone } = CONNECTIONS[connectionOf(trouble)];
  return (
    <header class="top">
      <div class="brand" title={`Baton ${pulse.version}`}>
        <Logo />
        <span class="product">Baton</span>
        <Switcher isOverview={current === OVERVIEW} />
      </div>
      <nav aria-label="Sections">
        {(current === OVERVIEW ? [] : SECTIONS).map((section) => (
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
      <span class={`beat ${tone}`}>{label}</span>
      {current !== OVERVIEW && <PauseSwitch />}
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
  readonly trouble: RequestFailed | undefined;
  readonly actions: number;
  readonly onActed: () => void;
}

export function Shell({ pulse, trouble, actions, onActed }: ShellProps): VNode {
  const { page } = useRoute();
  const { act, outcomes } = useOutcomes(onActed);
  const isOverview = pulse.projects.length > 1 && (page === OVERVIEW_PAGE || (page === "" && PROJECT === undefined));
  const section = isOverview ? OVERVIEW : (SECTIONS.find(({ pages }) => pages.includes(page)) ?? SECTIONS[0]);
  const place = isOverview
    ? section.title
    : `${pulse.pausedAt === null ? section.title : "Paused"} · ${pulse.workspace}`;
  const title = `${place} · Baton`;
  useEffect(() => void (document.title = title), [title]);
  useEffect(() => scrollTo(0, 0), [section]);

  return (
    <LiveContext.Provider value={{ pulse, actions, act }}>
      <TopBar current={section} trouble={trouble} />
      <main class="page">
        {trouble && <Problem>{trouble.message} What you see may be out of date. The page keeps trying.</Problem>}
        {pulse.pausedAt !== null && !isOverview && (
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
