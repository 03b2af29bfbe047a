import { request as httpRequest, type OutgoingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";
import { fitting } from "../../base/budget.js";
import { SECOND } from "../../base/clock.js";
import { LIMITS } from "../../base/limits.js";
import { oneLine } from "../../project/wording.js";

export interface Webhook {
  /** A secret: whoever knows it can post there, and with ntfy also read. */
  readonly url: string;
  readonly format: keyof typeof FORMATS;
}

export interface Notification {
  readonly title: string;
  /** The most urgent first, since those that do not fit are only counted. */
  readonly lines: readonly string[];
  readonly link?: string;
}

export interface DeliveryFailure {
  /** It holds no part of the address. */
  readonly reason: string;
  readonly retryable: boolean;
}

interface Message {
  readonly title: string;
  readonly text: string;
  readonly link: string | undefined;
}

interface Payload {
  readonly headers: OutgoingHttpHeaders;
  readonly body: string;
}

const FORMATS = {
  ntfy: ({ title, text, link }: Message): Payload => ({
    headers: { "Content-Type": "text/plain; charset=utf-8", Title: encodeHeader(title), ...(link && { Click: link }) },
    body: text,
  }),
  // Slack would otherwise format the text, and fetch any address in it for a preview.
  slack: ({ title, text, link = "" }: Message): Payload =>
    asJson({
      text: escapeForSlack(`${title}\n${text}\n${link}`.trimEnd()),
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
    }),
  json: ({ title, text, link }: Message): Payload => asJson({ title, text, link: link ?? null }),
};

function asJson(value: object): Payload {
  return { headers: { "Content-Type": "application/json" }, body: JSON.stringify(value) };
}

/** A header carries only ASCII. ntfy reads anything else in the form of RFC 2047. */
function encodeHeader(text: string): string {
  return /[^ -~]|=\?/.test(text) ? `=?UTF-8?B?${Buffer.from(text).toString("base64")}?=` : text;
}

/** Slack writes mentions and labelled links between angle brackets. */
function escapeForSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** One short line, with no character that could start another or reverse the order of its text. */
function plain(text: string): string {
  return oneLine(text.replaceAll(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " "), LIMITS.notificationLineCharacters);
}

function messageFor({ title, lines, link }: Notification): Message {
  const shown = fitting(lines.map(plain), LIMITS.notificationBytes);
  const rest = shown.length < lines.length ? [`And ${lines.length - shown.length} more.`] : [];
  return { title: plain(title), text: [...shown, ...rest].join("\n"), link };
}

/**
 * Makes one attempt, and resolves to why it failed, if it did. Unlike `fetch`, Node's `request` sends a name and password
 * in the address as Basic credentials, and follows no redirect.
 */
export function deliver(
  { url, format }: Webhook,
  notification: Notification,
  signal?: AbortSignal,
): Promise<DeliveryFailure | undefined> {
  const { headers, body } = FORMATS[format](messageFor(notification));
  const send = url.startsWith("https:") ? httpsRequest : httpRequest;
  return new Promise((resolve) => {
    const request = send(url, { method: "POST", headers, signal, agent: false });
    const end = (failure: DeliveryFailure | undefined): void => {
      resolve(failure);
      clearTimeout(timer);
      request.destroy();
    };
    const silence = { reason: `no answer came in ${LIMITS.notificationSeconds} s`, retryable: true };
    const timer = setTimeout(end, LIMITS.notificationSeconds * SECOND, silence);
    request.on("response", ({ statusCode = 0 }) => end(failureOf(statusCode)));
    // The error's message may name the host, so only its code is passed on.
    request.on("error", ({ code }: NodeJS.ErrnoException) =>
      end({ reason: `the connection failed with ${code ?? "an error"}`, retryable: true }),
    );
    request.end(body);
  });
}

function failureOf(status: number): DeliveryFailure | undefined {
  if (status < 300) return undefined;
  if (status < 400) return { reason: `the answer was a redirect (${status}), which is not followed`, retryable: false };
  return { reason: `the answer was ${status}`, retryable: status >= 500 || status === 408 || status === 429 };
}
