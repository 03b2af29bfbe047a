import { checkName, foldName } from "../../base/identity.js";
import { isDashboardSignature } from "../../base/labels.js";
import type { Board } from "../board.js";
import { tidy } from "../markdown/escaping.js";
import type { Project } from "../project.js";
import { type DirectiveChange, EVERYONE, replacedDirective } from "../record/project-state.js";
import { oneLine } from "../wording.js";

export interface DirectiveArguments {
  readonly handoffTo?: string;
  readonly directives?: string;
  /** From the dashboard: whose directive is to be taken away. */
  readonly directiveFrom?: string;
}

export function directiveOf({ handoffTo, directives, directiveFrom }: DirectiveArguments): DirectiveChange | undefined {
  const to = handoffTo?.trim() ? checkName(handoffTo, "handoffTo").replace(/:+$/, "") : EVERYONE;
  return directives === undefined ? undefined : { to, text: tidy(directives), from: directiveFrom };
}

/** What a directive does that its author may not expect. The board is the one from before it. */
export function directiveNotes(
  { agents }: Project,
  board: Board,
  author: string,
  request: DirectiveArguments,
): string[] {
  const directive = directiveOf(request);
  if (directive === undefined) {
    const advice =
      "handoffTo only says whom directives are for. To give someone a task, set its assignee with update_plan.";
    return request.handoffTo?.trim() ? [advice] : [];
  }
  const { to, text } = directive;
  const state = board.record.state.content;
  const assignees = board.tasks.map(({ assignee }) => assignee);
  const unknown = text === "" ? [] : agents.unknownAddressNote(to, assignees);
  if (isDashboardSignature(author)) return unknown;

  const old = replacedDirective(state, directive, author);
  const isLost = old !== undefined && !text.includes(old.text);
  const stays = state.directives.some((one) => one.section && one.isPersonal && foldName(one.to) === foldName(to));
  return [
    ...unknown,
    ...(isLost
      ? [`Erased: the directive for ${to} from ${old.from} (${JSON.stringify(oneLine(old.text, 200))}).`]
      : []),
    ...(stays ? [`A person's directive for ${to} still stands, since only a person can replace it.`] : []),
  ];
}
