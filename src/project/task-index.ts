import { extend, groupBy } from "../base/collections.js";
import { memoize } from "../base/lazy.js";
import type { PlanLog } from "./record/plan-log.js";
import type { TaskItem, TaskProperties } from "./record/task-item.js";
import type { TaskStatus } from "./views.js";

export interface Task extends TaskProperties {
  readonly id: string;
  readonly item: TaskItem;
}

export const isOpen = ({ status }: { status: TaskStatus }): boolean => status !== "done" && status !== "dropped";

const taskOf = (item: TaskItem, id: string): Task => extend(item.properties, { id, item });
const namedTask = memoize((item: TaskItem) => taskOf(item, item.line.id ?? ""));
const indexes = new WeakMap<PlanLog, TaskIndex>();

/** The tasks of one version of the plan, each with its id. All boards of that version share it. */
export class TaskIndex {
  readonly tasks: readonly Task[];
  readonly open: readonly Task[];
  readonly byId = new Map<string, Task>();
  /** The number of the next new task. */
  readonly nextNumber: number;
  private readonly byOutlineNumber: ReadonlyMap<string | undefined, { id: string }[]>;

  private constructor(
    { items }: PlanLog,
    readonly firstFree: number,
  ) {
    let next = firstFree;
    const tasks = items.map((item) => (item.line.id === undefined ? taskOf(item, `T${next++}`) : namedTask(item)));
    this.nextNumber = next;
    const outlined = tasks.filter(({ item }) => item.line.outlineNumber !== undefined);
    this.byOutlineNumber = groupBy(outlined, ({ item }) => item.line.outlineNumber);
    this.tasks = outlined.length === 0 ? tasks : tasks.map((task) => this.withIdsAsDependencies(task));
    this.open = this.tasks.filter(isOpen);
    for (const task of this.tasks) this.byId.set(task.id, task);
  }

  /** @param firstFree The number for the first task that has none. */
  static of(plan: PlanLog, firstFree: number): TaskIndex {
    const known = indexes.get(plan);
    const index = known?.firstFree === firstFree ? known : new TaskIndex(plan, firstFree);
    indexes.set(plan, index);
    return index;
  }

  idOfNumber(outlineNumber: string): string | undefined {
    const [only, another] = this.byOutlineNumber.get(outlineNumber) ?? [];
    return another === undefined ? only?.id : undefined;
  }

  private withIdsAsDependencies(task: Task): Task {
    if (task.dependsOn.every((name) => this.idOfNumber(name) === undefined)) return task;
    return { ...task, dependsOn: [...new Set(task.dependsOn.map((name) => this.idOfNumber(name) ?? name))] };
  }
}
