import { sourceTree } from "../downloads.js";
import { EditedFile } from "../jobs.js";
import { type Contender, race } from "../race.js";
import { atLeast, type Row } from "../report.js";
import { batonOverHttp, bridgedPeer } from "../servers/servers.js";

const CLIENTS = 16;

/** Baton checks the syntax of source code after an edit, which the peer never does. So both kinds of file are raced. */
export const edit: Row = async (stage) => {
  const root = sourceTree();
  const add = stage.filesIn(root);
  const files: EditedFile[] = [];
  async function contender(name: string, start: typeof batonOverHttp, type: string): Promise<Contender> {
    const server = await start(stage, root);
    const jobs = (await server.clients(CLIENTS)).map((client) => {
      const file = new EditedFile(add, `edited${files.length}.${type}`);
      files.push(file);
      return () => (start === bridgedPeer ? file.editWithPeer(client) : file.editWithBaton(client));
    });
    return { name, program: server.program, jobs };
  }

  const figures = await race([
    await contender("Baton, TypeScript", batonOverHttp, "ts"),
    await contender("Baton, plain text", batonOverHttp, "txt"),
    await contender("Bridged peer", bridgedPeer, "ts"),
  ]);
  for (const file of files) file.checkOnDisk(root);
  const [code, text, { rate }] = figures;
  return {
    figures,
    verdicts: [
      atLeast("Rate against the bridged peer, TypeScript", code.rate / rate, 1.1),
      atLeast("Rate against the bridged peer, plain text", text.rate / rate, 1.1),
    ],
  };
};
