import fc from "fast-check";
import { expect, test } from "vitest";
import { MINUTE } from "../../../../src/base/clock.js";
import { startBaton } from "../../../support/baton.js";
import { TestClock } from "../../../support/clock.js";
import { send, SignIn } from "../../../support/sign-in.js";

const odd = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("", "\0", "%", "a.b.c", "http://127.0.0.1:99999/"));
const fields = (...names: string[]) => fc.dictionary(fc.constantFrom(...names), odd, { maxKeys: 2 });

test("odd input at any step of a sign-in is never a fault of the server", async () => {
  const clock = new TestClock();
  const baton = await startBaton({ clock, env: { OAUTH_METADATA_DOCUMENTS: "false" } });
  const metadata = fc.dictionary(
    fc.constantFrom("client_name", "redirect_uris", "jwks", "token_endpoint_auth_methods_supported", "__proto__"),
    fc.jsonValue({ maxDepth: 2 }),
    { maxKeys: 2 },
  );
  const query = fields("client_id", "redirect_uri", "state", "resource", "code_challenge");
  const form = fields("secret", "name", "role", "code", "token", "client_id", "client_assertion", "grant_type");
  const property = fc.asyncProperty(metadata, query, form, async (registration, parameters, posted) => {
    clock.advance(MINUTE);
    const flow = new SignIn(baton);
    const replies = [
      await flow.register(registration),
      await flow.open(parameters),
      await flow.submit(posted),
      await flow.redeem("code", posted),
      await flow.post("/oauth/revoke", posted),
    ];
    expect(replies.filter(({ status }) => status >= 500)).toEqual([]);
  });
  await fc.assert(property, { seed: 3, numRuns: 40 });
});

test.each([
  ["/oauth/register", "application/json", "{", 400],
  ["/oauth/register", "application/json", "[]", 400],
  ["/oauth/token", "application/json", "{}", 400],
  ["/oauth/token", "application/x-www-form-urlencoded", "x".repeat(60_000), 400],
  ["/oauth/approve/x", "application/x-www-form-urlencoded", "x".repeat(60_000), 413],
  ["/oauth/approve/%zz", "text/plain", "", 400],
])("a body that %s cannot read is refused: case %#", async (path, type, body, status) => {
  const reply = await send(await startBaton(), path, { "content-type": type }, body);
  expect([reply.status, reply.text.includes("node_modules")]).toEqual([status, false]);
});
