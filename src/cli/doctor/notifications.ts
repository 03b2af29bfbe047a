import { deliver } from "../../server/notify/webhook.js";
import type { Settings } from "../settings/settings.js";
import { type DoctorFinding, fail, ok } from "./finding.js";

const SUBJECT = "Notifications";
const TEST = { title: "Baton", lines: ["This is a test from baton doctor."] };

/** Sends a test message, since nothing else shows that an address takes one. */
export async function checkNotifications({ notifyUrl: url, notifyFormat: format }: Settings): Promise<DoctorFinding[]> {
  if (url === undefined) return [];
  const failure = await deliver({ url, format }, TEST);
  if (failure === undefined) return [ok(SUBJECT, `Sent a test message to NOTIFY_URL, in the format ${format}`)];
  const fix = failure.retryable
    ? "Check NOTIFY_URL, and that the service is up and can be reached from this machine."
    : `Check NOTIFY_URL and any password in it, and that the service takes NOTIFY_FORMAT=${format}.`;
  return [fail(SUBJECT, `A test message to NOTIFY_URL was not delivered: ${failure.reason}.`, fix)];
}
