/** The bundle's manifest.json. A desktop client shows `user_config` as a form, and starts Baton with the answers. */
export function manifestOf({ name, version, description, keywords, license, engines }, tools, platforms) {
  return {
    manifest_version: "0.3",
    name,
    display_name: "Baton",
    version,
    description,
    author: { name: "The Baton authors" },
    keywords,
    license,
    server: {
      type: "node",
      entry_point: "dist/main.js",
      mcp_config: {
        command: "node",
        args: ["${__dirname}/dist/main.js", "--stdio"],
        env: { WORKSPACE_ROOT: "${user_config.folder}", READ_ONLY: "${user_config.read_only}" },
      },
    },
    tools: tools.map((tool) => ({ name: tool.name, description: tool.title })),
    prompts_generated: true,
    compatibility: { platforms, runtimes: { node: engines.node } },
    user_config: {
      folder: {
        type: "directory",
        title: "Folder",
        description: "The one folder that agents may work in.",
        required: true,
      },
      read_only: {
        type: "boolean",
        title: "Read-only",
        description: "Offer only the tools that read.",
        default: false,
      },
    },
  };
}
