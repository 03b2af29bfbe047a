import type { Client } from "../clients/client.js";
import { sourceTree } from "../downloads.js";
import { EditedFile } from "../jobs.js";
import { type Job, race } from "../race.js";
import { atLeast, type Row } from "../report.js";
import { batonOverHttp, bridgedPeer } from "../servers/servers.js";

const CLIENTS = 16;

/** Baton checks the syntax of source code after an edit, which the peer never does. So both kinds of file are raced. */
export const edit: Row = async (stage) => {
  const root = sourceTree();
  const add = stage.filesIn(root);
  const [baton, peer] = await Promise.all([batonOverHttp(stage, root), bridgedPeer(stage, root)]);
  const files: EditedFile[] = [];
  const editors = (clients: readonly Client[], type: string, method: "editWithBaton" | "editWithPeer"): Job[] =>
    clients.map((client) => {
      const file = new EditedFile(add, `edited${files.length}.${type}`);
      files.push(file);
      return () => file[method](client);
    });

  const [ours, theirs] = [await baton.clients(CLIENTS), await peer.clients(CLIENTS)];
  const figures = await race([
    { name: "Baton, TypeScript", program: baton.program, jobs: editors(ours, "ts", "editWithBaton") },
    { name: "Baton, plain text", program: baton.program, jobs: editors(ours, "txt", "editWithBaton") },
    { name: "Bridged peer", program: peer.program, jobs: editors(theirs, "ts", "editWithPeer") },
  ]);
  for (const file of files) file.checkOnDisk(root);
  const [code, text, { rate }] = figures;
  return {
    figures,
    verdicts: [
      atLeast("Rate against the bridged peer, TypeScript", code.rate / rate, 1),
      atLeast("Rate against the bridged peer, plain text", text.rate / rate, 1),
    ],
  };
};
