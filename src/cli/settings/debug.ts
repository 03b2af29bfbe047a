import type { Address } from "../../execution/debug/debugger.js";
import { integer, listOf } from "./setting.js";

function address(value: string): Address {
  const [, host, port] = /^([\w.-]+|\[[\da-f:]+\]):(\d{1,5})$/.exec(value.toLowerCase()) ?? [];
  if (host !== undefined && Number(port) >= 1 && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new Error("must list hosts with their ports, such as 127.0.0.1:5005");
}

export const DEBUG_SETTINGS = {
  debugAddresses: {
    variable: "DEBUG_ATTACH",
    about: "The addresses that the debugger may attach to, such as 127.0.0.1:5005. A builder can run any code there.",
    parse: listOf(address),
    fallback: "",
  },
  debugIdleSeconds: {
    variable: "DEBUG_IDLE_SECONDS",
    about: "How long a debug session lasts without a call.",
    parse: integer(60),
    fallback: "900",
  },
} as const;
