import { text } from "./setting.js";

export const SIGN_IN_SETTINGS = {
  tunnelToken: {
    variable: "TUNNEL_TOKEN",
    about: "The token of a named Cloudflare tunnel.",
    parse: text,
    secret: true,
  },
} as const;

export const SIGN_IN_CONFIG = {};
