# The real coding clients, for `npm run test:clients`. They are large, and so no dependencies of the package.
# Claude Code's sandbox needs socat.
apt_install bubblewrap socat
export TEST_CLIENTS="$TOOLS/clients-1"
if [ ! -e "$TEST_CLIENTS/node_modules/.package-lock.json" ]; then
  npm install --prefix "$TEST_CLIENTS" --ignore-scripts --no-audit --no-fund --loglevel error \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
fi
