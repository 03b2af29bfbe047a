import { sourceTree } from "../downloads.js";
import { EditedFile } from "../jobs.js";
import { race } from "../race.js";
import { atLeast, type Row } from "../report.js";
import { batonOverHttp, bridgedPeer } from "../servers/servers.js";

export const edit: Row = async (stage) => {
  const root = sourceTree();
  const add = stage.filesIn(root);
  const [baton, peer] = await Promise.all([batonOverHttp(stage, root), bridgedPeer(stage, root)]);
  const files: EditedFile[] = [];
  const newFile = (): EditedFile => {
    const file = new EditedFile(add, `edited${files.length}`);
    files.push(file);
    return file;
  };

  const ours = (await baton.clients(16)).map((client) => ({ client, file: newFile() }));
  const theirs = (await peer.clients(16)).map((client) => ({ client, file: newFile() }));
  const figures = await race([
    { name: "Baton", program: baton.program, jobs: ours.map((own) => () => own.file.editWithBaton(own.client)) },
    { name: "Bridged peer", program: peer.program, jobs: theirs.map((own) => () => own.file.editWithPeer(own.client)) },
  ]);
  for (const file of files) file.checkOnDisk(root);
  return { figures, verdicts: [atLeast("Rate against the bridged peer", figures[0].rate / figures[1].rate, 1)] };
};
