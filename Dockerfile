ARG BASE=node:24-bookworm-slim
ARG MICROMAMBA=mambaorg/micromamba:2

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
# No dependency needs its install script: native code comes prebuilt, and grammars as WebAssembly.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
# As in the npm package, only the joined code keeps its source maps.
RUN npm run build \
  && find dist -name '*.js.map' ! -path 'dist/joined/*' -delete \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${BASE} AS small
# A mounted folder rarely belongs to the very user that Baton runs as. Git distrusts such a repository because of its
# hooks and filters, which Baton switches off in any case.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git git-lfs libnss-wrapper openssh-client tini \
  && rm -rf /var/lib/apt/lists/* \
  && git config --system --add safe.directory '*'

COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY package.json LICENSE deploy/docker/openssh.sh /app/
# A new volume takes these modes, and so works with any --user. Baton keeps its state in a private folder below /state.
RUN ln -s /app/dist/main.js /usr/local/bin/baton \
  && chmod 755 /app/openssh.sh \
  && ln -s /app/openssh.sh /usr/local/bin/ssh \
  && ln -s /app/openssh.sh /usr/local/bin/ssh-keygen \
  && install -d -m 1777 -o 1000 -g 1000 /state \
  && install -d -m 0777 -o 1000 -g 1000 /workspace

ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 WORKSPACE_ROOT=/workspace STATE_DIR=/state/baton HOME=/state/home
USER 1000:1000
VOLUME ["/workspace", "/state"]
EXPOSE 3000
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health`).then((reply) => process.exit(reply.ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["tini", "-s", "--", "baton"]

FROM ${MICROMAMBA} AS micromamba

# `docker build --target tools` adds the toolsets run and code, for Java, TypeScript and Python.
FROM small AS tools
USER 0:0
RUN apt-get update \
  && apt-get install -y --no-install-recommends python3 python3-pytest python3-pytest-cov python3-venv \
  && rm -rf /var/lib/apt/lists/*
COPY --from=micromamba /bin/micromamba /usr/local/bin/
ENV SETUP_DIR=/opt/baton
# Java takes a known user's home folder from the passwd file, and Maven's repository must lie in the volume.
RUN for language in java typescript python; do HOME=/tmp/home baton setup "$language" || exit; done \
  && rm -rf /tmp/home \
  && { ! id 1000 || usermod --home /state/home "$(id -nu 1000)"; }
# An engine's default rules keep bubblewrap from working, so only the container confines a command. It has the network.
ENV TOOLSETS=+run,code TRUST_WORKSPACE=true RUN_SANDBOX=off CODE_OFFLINE=false
USER 1000:1000

# The last stage is what a build with no target makes.
FROM small
