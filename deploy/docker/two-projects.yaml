# Adds a second project to compose.yaml. See docs/projects.md.
services:
  baton:
    volumes:
      - ${WEB_ROOT:-../web}:/projects/web
    environment:
      PROJECTS: web=/projects/web
