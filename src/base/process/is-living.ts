import { systemCode } from "../system-errors.js";

/** Whether a process with this id exists, whoever owns it. */
export function isLiving(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}
