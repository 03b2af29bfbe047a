import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { count } from "../../../../base/wording.js";
import type { ProjectOverview } from "../../api.js";
import { NEED_KINDS } from "../board/needs.js";
import { useFetched, useLive } from "../data/live.js";
import { linkTo, linkToProject } from "../data/route.js";
import { InlineMarkdown } from "../markdown/markdown.js";
import { Await, Panel } from "../ui/layout.js";
import { Tag } from "../ui/marks.js";
import { formatCount } from "../ui/numbers.js";
import { Select } from "../ui/select.js";

export const OVERVIEW_PAGE = "projects";
/** Each look opens every project. */
const REFRESH_MS = 15_000;

/** Another project is another load of the page, so that nothing shown or typed for one can act on the next. */
export function Switcher({ isOverview }: { isOverview: boolean }): VNode {
  const { workspace, projects } = useLive().pulse;
  if (projects.length < 2) return <span class="workspace cut">{workspace}</span>;
  return (
    <Select
      label="Project"
      value={isOverview ? "" : workspace}
      options={[["", "All projects"], ...projects.map((name) => [name, name] as const)]}
      onChange={(name) => location.assign(name === "" ? linkTo(OVERVIEW_PAGE) : linkToProject(name))}
    />
  );
}

function ProjectRow({ name, goal, counts, problem, needs = [], isPaused }: ProjectOverview): VNode {
  const progress = counts?.total
    ? ` · ${formatCount(counts.done)} of ${formatCount(counts.total - counts.dropped)} done`
    : "";
  return (
    <li>
      <a class="row project" href={linkToProject(name)}>
        <div class="what">
          <strong>{name}</strong>
          <p class="soft small">{problem ?? <InlineMarkdown text={`${goal ?? "No goal yet"}${progress}`} />}</p>
        </div>
        <div class="tags">
          {problem && <Tag tone="bad">Away</Tag>}
          {isPaused && <Tag tone="warn">Paused</Tag>}
          {needs.map(({ kind, count: amount }) => (
            <Tag key={kind} tone={NEED_KINDS[kind].tone}>
              {count(amount, NEED_KINDS[kind].noun)}
            </Tag>
          ))}
          {!problem && needs.length === 0 && <span class="soft small">Nothing needs you</span>}
        </div>
      </a>
    </li>
  );
}

/** It needs no pulse, so it also shows where the project in the address is away. */
export function ProjectsPage(): VNode {
  const [looks, setLooks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setLooks((last) => (document.hidden ? last : last + 1)), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <Await view={useFetched("projects", {}, looks, 0)}>
      {({ projects }) => (
        <Panel title="Projects" total={projects.length}>
          <ul class="rows">
            {projects.map((project) => (
              <ProjectRow key={project.name} {...project} />
            ))}
          </ul>
        </Panel>
      )}
    </Await>
  );
}
