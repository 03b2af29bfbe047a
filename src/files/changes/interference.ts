import { BatonError } from "../../base/errors.js";
import { showName } from "../../base/wording.js";

/** The disk is not as the plan found it, since a person's editor takes no lock. Planning again usually gets past it. */
export class Interference extends BatonError {
  constructor(name: string) {
    super("CONFLICT", `Another program changed ${showName(name)} during the call.`, "Try again.", { retryable: true });
  }
}

/** A rename failed because it crosses volumes, which a bind mount or an overlay does not show beforehand. */
export class CrossesVolumes extends Error {}
