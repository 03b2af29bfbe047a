import type { ComponentChildren, VNode } from "preact";
import { showName } from "../../../../base/wording.js";
import { useLive } from "../data/live.js";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad" | "review";

export function Tag({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`tag ${tone}`}>{children}</span>;
}

/** One name has one colour throughout the page. */
export function Avatar({ name }: { name: string }): VNode {
  const letters = Array.from(name);
  const hue = letters.reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0) * 47) % 360, 200);
  return (
    <span class="avatar" style={{ "--hue": String(hue) }} aria-hidden="true" data-letter={letters[0]?.toUpperCase()} />
  );
}

export function Who({ name }: { name: string }): VNode {
  return (
    <span class="who" title={name}>
      <Avatar name={name} />
      <span class="cut">{name}</span>
    </span>
  );
}

export function Path({ path }: { path: string }): VNode {
  const name = showName(path);
  const folder = name.slice(0, name.lastIndexOf("/") + 1);
  return (
    <bdi class="path">
      <span class="soft">{folder}</span>
      {name.slice(folder.length)}
    </bdi>
  );
}

const UNITS = [
  ["d", 86_400],
  ["h", 3_600],
  ["min", 60],
  ["s", 1],
] as const;

function distance(seconds: number): string {
  const length = Math.abs(seconds);
  const [unit, size] = UNITS.find(([, each]) => length >= each) ?? ["s", 1];
  if (length < 5) return "just now";
  const amount = `${Math.floor(length / size)} ${unit}`;
  return seconds < 0 ? `in ${amount}` : `${amount} ago`;
}

/** The server writes times in UTC. */
export function inLocalTime(text: string): string {
  return text.replaceAll(/(?<=^| at | since | until )\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) =>
    new Date(time).toLocaleString(),
  );
}

/** Measured by the server's clock, since a phone's may be off. A time that a person typed is shown as it is. */
export function When({ time }: { time: number | string }): VNode {
  const { now } = useLive().pulse;
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return <span>{time}</span>;
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {distance((now - date.getTime()) / 1000)}
    </time>
  );
}
