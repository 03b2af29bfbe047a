# The language servers, which are no dependencies of the package. JDT LS brings the Java 21 or later that it runs on.
command -v bwrap >/dev/null || apt_install bubblewrap
conda_install jdtls jdtls=1.57.0 gradle=9.3.1
export TEST_JDTLS_HOME="$TOOLS/jdtls"
export TEST_GRADLE_HOME="$TOOLS/jdtls/share/gradle-9.3.1"

language_servers="$TOOLS/language-servers-1"
if [ ! -e "$language_servers/node_modules/.package-lock.json" ]; then
  npm install --prefix "$language_servers" --ignore-scripts --no-audit --no-fund --loglevel error \
    typescript-language-server@5.3.0 typescript@6.0.3 pyright@1.1.414
fi
export TEST_NODE_SERVERS="$language_servers"
