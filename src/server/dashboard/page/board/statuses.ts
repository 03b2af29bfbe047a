import type { TaskStatus } from "../../../../project/views.js";
import type { Tone } from "../ui/marks.js";

export const STATUSES: Readonly<Record<TaskStatus, { label: string; tone: Tone; whenEmpty: string }>> = {
  todo: { label: "To do", tone: "plain", whenEmpty: "Nothing left to start" },
  in_progress: { label: "In progress", tone: "accent", whenEmpty: "No task is claimed" },
  review: { label: "In review", tone: "review", whenEmpty: "Nothing to review" },
  blocked: { label: "Blocked", tone: "bad", whenEmpty: "Nothing is blocked" },
  done: { label: "Done", tone: "good", whenEmpty: "Nothing finished yet" },
  dropped: { label: "Dropped", tone: "plain", whenEmpty: "Nothing was dropped" },
};
