import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import type { Loaded } from "../data/live.js";
import { Icon, type IconName } from "./icon.js";
import { formatCount } from "./numbers.js";

interface PanelProps {
  readonly title: string;
  readonly total?: number;
  readonly aside?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Panel({ title, total, aside, children }: PanelProps): VNode {
  const id = useId();
  return (
    <section class="panel" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {Boolean(total) && <span class="total">{formatCount(total ?? 0)}</span>}
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Problem({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="notice bad" role="alert">
      <Icon name="warning" />
      <div>{children}</div>
    </div>
  );
}

/** Shows a view once it has loaded. While the server is away it keeps the last answer, and the page's banner says so. */
export function Await<Data>({ view, children }: { view: Loaded<Data>; children: (data: Data) => VNode }): VNode {
  const { data, error } = view;
  if (error && (!error.isTransient || data === undefined)) return <Problem>{error.message}</Problem>;
  return data === undefined ? <div class="loading" role="progressbar" aria-label="Loading" /> : children(data);
}

export interface TabChoice {
  readonly label: string;
  readonly href: string;
  readonly current: boolean;
}

export function Segments({ label, choices }: { label: string; choices: readonly TabChoice[] }): VNode {
  return (
    <nav class="segments" aria-label={label}>
      {choices.map(({ label: text, href, current }) => (
        <a key={text} href={href} aria-current={current ? "true" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}
