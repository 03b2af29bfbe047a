/** What the steps for any client are made from. */
export interface Endpoints {
  /** The address for a client on this machine. */
  readonly localUrl: string;
  /** The address for a client on the internet, if there is one. */
  readonly publicUrl: string | undefined;
  /** How a client starts Baton itself. */
  readonly stdio: { readonly command: string; readonly args: readonly string[]; readonly env?: object };
  /** What the user does once the browser opens. */
  readonly approve: string;
}

export interface Recipe {
  readonly title: string;
  /** A step may have further lines, which are text to paste. */
  steps(endpoints: Endpoints): string[];
}

export const CONNECTORS_MENU = "Customize > Connectors";
export const ON_A_TEAM_PLAN =
  "On a Team or Enterprise plan, an owner adds it first, in Organization settings > Connectors.";
export const REPLACE_CONNECTOR =
  `In claude.ai, under ${CONNECTORS_MENU}, remove the old connector and add the new address. ` +
  "Approve it under the same name to carry on where it was.";

const json = (value: object): string => JSON.stringify(value, undefined, 2);

/** A hosted client calls from its maker's servers, which cannot reach this machine. */
function hosted(title: string, steps: (url: string, endpoints: Endpoints) => string[]): Recipe {
  return {
    title,
    steps(endpoints) {
      if (endpoints.publicUrl !== undefined) return steps(endpoints.publicUrl, endpoints);
      const open = `${title} needs a public address. Start Baton with --tunnel, or set PUBLIC_URL.`;
      // The stand-in is nothing to paste, so it gets no line of its own.
      return [
        open,
        ...steps("(the address that Baton then prints)", endpoints).map((step) => step.replace("\n(", " (")),
      ];
    },
  };
}

export const RECIPES: Readonly<Record<string, Recipe>> = {
  "claude.ai": hosted("claude.ai", (url, { approve }) => [
    `Open ${CONNECTORS_MENU} and choose Add custom connector. ${ON_A_TEAM_PLAN}`,
    `Name it Baton, paste this address, and leave the advanced settings empty:\n${url}`,
    `Choose Add, then Connect. ${approve}`,
    "In a new chat, switch Baton on in the tools menu.",
  ]),
  "claude-code": {
    title: "Claude Code",
    steps: ({ localUrl, approve }) => [
      `Run:\nclaude mcp add --transport http baton ${localUrl}`,
      `In Claude Code, type /mcp, pick baton and choose Authenticate. ${approve}`,
    ],
  },
  "claude-desktop": {
    title: "Claude Desktop",
    steps: ({ stdio }) => [
      "Open Settings > Developer > Edit Config.",
      `Add this to claude_desktop_config.json:\n${json({ mcpServers: { baton: stdio } })}`,
      "Restart Claude Desktop. It starts Baton itself, with no tunnel or sign-in.",
    ],
  },
  chatgpt: hosted("ChatGPT", (url, { approve }) => [
    "Open Settings > Apps > Advanced settings and switch on Developer mode.",
    `Choose Create app. Name it Baton, pick OAuth, and paste this address:\n${url}`,
    `Choose Create. ${approve}`,
  ]),
  cursor: {
    title: "Cursor",
    steps: ({ localUrl, approve }) => [
      `Add this to ~/.cursor/mcp.json:\n${json({ mcpServers: { baton: { url: localUrl } } })}`,
      `In Cursor's MCP settings, choose Connect beside baton. ${approve}`,
    ],
  },
  vscode: {
    title: "VS Code",
    steps: ({ localUrl, approve }) => [
      `Run the command "MCP: Open User Configuration" and add:\n${json({ servers: { baton: { type: "http", url: localUrl } } })}`,
      `Choose Start above the entry, and allow the sign-in. ${approve}`,
    ],
  },
  codex: {
    title: "Codex",
    steps: ({ localUrl, approve }) => [
      `Run:\ncodex mcp add baton --url ${localUrl}`,
      `Unless the browser has already opened, run:\ncodex mcp login baton`,
      approve,
    ],
  },
  gemini: {
    title: "Gemini CLI",
    steps: ({ localUrl, approve }) => [
      `Run:\ngemini mcp add --transport http baton ${localUrl}`,
      `In Gemini CLI, type /mcp auth baton. ${approve}`,
    ],
  },
  opencode: {
    title: "opencode",
    steps: ({ localUrl, approve }) => [
      `Add this to opencode.json:\n${json({ mcp: { baton: { type: "remote", url: localUrl } } })}`,
      `Run:\nopencode mcp auth baton`,
      approve,
    ],
  },
};
