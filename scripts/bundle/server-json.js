import { z } from "zod";

const short = z.string().min(1).max(100);
const exactVersion = z.string().regex(/^\d+\.\d+\.\d+(-[\w.-]+)?$/, "must be one exact version");
const transport = z.strictObject({ type: z.literal("stdio") });
const argument = z.discriminatedUnion("type", [
  z.looseObject({ type: z.literal("positional"), valueHint: z.string(), format: z.literal("filepath") }),
  z.looseObject({ type: z.literal("named"), name: z.string().startsWith("--") }),
]);

/** The registry's rules for the fields that Baton uses. The registry itself checks again, and who owns the name. */
const SERVER = z.strictObject({
  $schema: z.url(),
  name: z
    .string()
    .max(200)
    .regex(/^[a-z\d.-]+\/[\w.-]+$/i, "must look like io.github.YOU/baton"),
  title: short,
  description: short,
  version: exactVersion,
  packages: z.array(
    z.discriminatedUnion("registryType", [
      z.strictObject({
        registryType: z.literal("npm"),
        identifier: z.string(),
        version: exactVersion,
        transport,
        packageArguments: z.array(argument),
      }),
      z.strictObject({
        registryType: z.literal("mcpb"),
        identifier: z.url({ protocol: /^https$/, error: "must be the https address of the published bundle" }),
        fileSha256: z.string().regex(/^[a-f\d]{64}$/),
        transport,
      }),
    ]),
  ),
});

/** The entry for the MCP registry. It lists the bundle too once that has an address. */
export function serverJsonOf({ name: identifier, version, description }, { name, url, sha256 }) {
  const stdio = { type: "stdio" };
  const folder = { valueHint: "folder", description: "The folder to serve.", format: "filepath", isRequired: true };
  const packageArguments = [
    { type: "positional", ...folder },
    { type: "named", name: "--stdio", isRequired: true },
  ];
  const checked = SERVER.safeParse({
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    name,
    title: "Baton",
    description,
    version,
    packages: [
      { registryType: "npm", identifier, version, transport: stdio, packageArguments },
      ...(url === undefined ? [] : [{ registryType: "mcpb", identifier: url, fileSha256: sha256, transport: stdio }]),
    ],
  });
  if (checked.success) return checked.data;
  throw new Error(`server.json would not be valid:\n${z.prettifyError(checked.error)}`);
}
