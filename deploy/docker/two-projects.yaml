# Adds a second project to compose.yaml. Set WEB_ROOT in .env, and run:
# docker compose -f compose.yaml -f deploy/docker/two-projects.yaml up -d
services:
  baton:
    volumes:
      - ${WEB_ROOT:-../web}:/projects/web
    environment:
      PROJECTS: web=/projects/web
