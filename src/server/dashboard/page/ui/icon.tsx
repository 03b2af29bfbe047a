import type { VNode } from "preact";

/** Strokes on a grid of 16. */
const PATHS = {
  board: "M2.5 2.5h4v11h-4zM9.5 2.5h4v7h-4z",
  activity: "M1.5 8h3l2-5 3 10 2-5h3",
  key: "M7.5 8.5 13.5 2.5M11.5 4.5l2 2M8 10.75a3 3 0 1 1-6 0 3 3 0 0 1 6 0z",
  plug: "M6 1.5v3M10 1.5v3M4 4.5h8V7a4 4 0 0 1-8 0zM8 11v3.5",
  figures: "M3 13.5v-5M8 13.5v-11M13 13.5v-8",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7.25a3.75 3.75 0 0 1 0 7.5H7",
  check: "m3 8.5 3.25 3.25L13 4.5",
  close: "m4 4 8 8M12 4l-8 8",
  chevron: "m6 4 4 4-4 4",
  search: "m10.5 10.5 3 3M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0z",
  bin: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  note: "M2.5 3h11v8h-6l-3 2.5V11h-2z",
  warning: "M8 6.5V9M8 11.25v.01M8 2l6.5 11.5h-13z",
  leave: "M6.5 13.5h-4v-11h4M10.5 5l3 3-3 3M13.5 8H6",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo(): VNode {
  return <img class="logo" src="/dashboard/assets/icon.svg" alt="" width={26} height={26} />;
}
