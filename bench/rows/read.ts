import type { Client } from "../clients/client.js";
import { sourceTree } from "../downloads.js";
import { reading } from "../jobs.js";
import { type Job, race } from "../race.js";
import { atLeast, atMost, type Row } from "../report.js";
import { bareExpress, batonOverHttp, batonOverStdio, bridgedPeer, peerOverStdio } from "../servers/servers.js";

const CLIENTS = 16;

export const read: Row = async (stage) => {
  const root = sourceTree();
  const add = stage.filesIn(root);
  const readers = (clients: readonly Client[], tool?: string): Job[] =>
    clients.map((client, index) => reading(client, add, `read${index}`, tool));
  const baton = await batonOverHttp(stage, root);
  const peer = await bridgedPeer(stage, root);
  const floor = await bareExpress(stage, root);

  const figures = await race([
    { name: "Baton, 2025 protocol", program: baton.program, jobs: readers(await baton.clients(CLIENTS, 2025)) },
    { name: "Baton, 2026 protocol", program: baton.program, jobs: readers(await baton.clients(CLIENTS, 2026)) },
    { name: "Bridged peer", program: peer.program, jobs: readers(await peer.clients(CLIENTS), "read_text_file") },
    { name: "Bare Express", program: floor.program, jobs: readers(await floor.clients(CLIENTS, 2026)) },
  ]);
  const [older, newer, theirs] = figures;
  return {
    figures,
    verdicts: [
      atLeast("Rate against the bridged peer, 2025 protocol", older.rate / theirs.rate, 1.5),
      atLeast("Rate against the bridged peer, 2026 protocol", newer.rate / theirs.rate, 1.5),
    ],
  };
};

export const readOnStdio: Row = async (stage) => {
  const root = sourceTree();
  const add = stage.filesIn(root);
  const [baton, peer] = await Promise.all([batonOverStdio(stage, root), peerOverStdio(stage, root)]);
  const figures = await race([
    { name: "Baton", program: baton.program, jobs: [reading(baton, add, "read")] },
    { name: "Peer", program: peer.program, jobs: [reading(peer, add, "read", "read_text_file")] },
  ]);
  return { figures, verdicts: [atMost("Time against the peer", figures[1].rate / figures[0].rate, 1)] };
};
