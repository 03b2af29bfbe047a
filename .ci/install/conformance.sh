# Only this alpha knows the 2026 protocol. It is no devDependency, because it does not run on Node 20.
conformance="$TOOLS/conformance-0.2.0-alpha.12"
if [ ! -e "$conformance/node_modules/.package-lock.json" ]; then
  npm install --prefix "$conformance" --ignore-scripts --no-audit --no-fund --loglevel error \
    @modelcontextprotocol/conformance@0.2.0-alpha.12
fi
export MCP_CONFORMANCE="$conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js"
