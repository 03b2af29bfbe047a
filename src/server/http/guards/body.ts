import express, { type RequestHandler } from "express";
import { LIMITS } from "../../../base/limits.js";
import { Refusal, tooLarge } from "../refusal.js";
import { inTurnIfLarge } from "./large-bodies.js";

export function jsonBodyReader(): RequestHandler {
  const parse = inTurnIfLarge(express.json({ limit: LIMITS.requestBytes, type: () => true, strict: false }));
  return (request, response, next) => {
    // The parser would refuse this too, but only after the last byte had come.
    if (Number(request.headers["content-length"]) > LIMITS.requestBytes) throw tooLarge();
    if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
      throw new Refusal(415, "Content-Type must be application/json.");
    }
    return parse(request, response, next);
  };
}
