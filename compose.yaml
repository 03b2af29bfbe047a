# docker compose up -d                    on this machine only
# docker compose --profile tunnel up -d   also through a named Cloudflare tunnel
# See docs/operating.md.
name: baton

services:
  baton:
    build: .
    image: baton
    restart: unless-stopped
    # The owner of the project's folder, so that what agents write belongs to you.
    user: ${BATON_USER:-1000:1000}
    ports:
      - 127.0.0.1:${PORT:-3000}:3000
    volumes:
      - ${WORKSPACE_ROOT:-./workspace}:/workspace
      - state:/state
    env_file:
      - path: .env
        required: false
    # These win over .env, whose paths and port are the host's.
    environment:
      HOST: 0.0.0.0
      PORT: "3000"
      WORKSPACE_ROOT: /workspace
      STATE_DIR: /state/baton
      # For more projects, see deploy/docker/two-projects.yaml.
      PROJECTS: ""
      TRUST_PROXY: ${TRUST_PROXY:-uniquelocal}
      TUNNEL_TOKEN: ""
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # 512 MB for the server, as under pm2, and as much for git, ripgrep and the converter of documents.
    mem_limit: 1g
    stop_grace_period: 15s

  # In Cloudflare's dashboard, point the tunnel's host name at http://baton:3000. Set PUBLIC_URL to that host name.
  cloudflared:
    profiles: [tunnel]
    image: cloudflare/cloudflared
    restart: unless-stopped
    command: tunnel --no-autoupdate --protocol http2 run
    environment:
      TUNNEL_TOKEN: ${TUNNEL_TOKEN:-}
    depends_on:
      baton:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  state:
