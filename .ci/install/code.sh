# The language servers, which are no dependencies of the package. JDT LS brings the Java 21 or later that it runs on.
command -v bwrap >/dev/null || apt_install bubblewrap
conda_install gradle-9.3.1 gradle=9.3.1 --no-deps
export TEST_GRADLE_HOME="$TOOLS/gradle-9.3.1/share/gradle-9.3.1"
# Installed as a user would, so the tests of Java's code tools also test the installation.
SETUP_DIR="$TOOLS/setup" flock "$scratch/conda.lock" node dist/main.js setup java >/dev/null
TEST_JDTLS_HOME="$TOOLS/setup/$(node -p 'require(process.argv[1]).folder' "$TOOLS/setup/java.json")"
export TEST_JDTLS_HOME

language_servers="$TOOLS/language-servers-1"
if [ ! -e "$language_servers/node_modules/.package-lock.json" ]; then
  npm install --prefix "$language_servers" --ignore-scripts --no-audit --no-fund --loglevel error \
    typescript-language-server@5.3.0 typescript@6.0.3 pyright@1.1.414
fi
export TEST_NODE_SERVERS="$language_servers"
