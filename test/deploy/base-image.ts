import { execFileSync } from "node:child_process";
import { condaPackages, installOnce } from "../../scripts/outside-tools.js";
import { findProgram } from "../../src/base/process/find-program.js";

/**
 * The image to build on: BASE_IMAGE if it is set, such as docker.io/library/node:24-bookworm-slim. Otherwise a stand-in
 * that needs no image registry: minimal Debian 12 with conda-forge's Node 24.
 */
export async function baseImage(buildah: (...args: string[]) => Promise<string>) {
  const { BASE_IMAGE, NODE_EXTRA_CA_CERTS } = process.env;
  if (BASE_IMAGE) return (await buildah("pull", "--quiet", BASE_IMAGE)).trim();

  const debian = installOnce("debian-12", (folder: string) => {
    execFileSync("debootstrap", ["--variant=minbase", "--include=ca-certificates", "bookworm", folder]);
  });
  const container = (await buildah("from", "scratch")).trim();
  await buildah("copy", container, debian, "/");
  await buildah("copy", container, condaPackages("node24", ["nodejs=24"]), "/opt/node");
  await buildah("config", "--env", "PATH=/opt/node/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", container);
  // This build of Node would look for the file in the folder that it was first installed to.
  await buildah("config", "--env", "OPENSSL_CONF=/dev/null", container);
  if (NODE_EXTRA_CA_CERTS) {
    await buildah("copy", container, NODE_EXTRA_CA_CERTS, "/opt/certificates.pem");
    for (const name of ["NODE_EXTRA_CA_CERTS", "MAMBA_SSL_VERIFY"]) {
      await buildah("config", "--env", `${name}=/opt/certificates.pem`, container);
    }
  }
  await buildah("commit", "--quiet", "--rm", "--format", "docker", container, "stand-in");
  return "localhost/stand-in";
}

/** A stand-in for micromamba's image, which holds this machine's copy of the program. */
export async function micromambaImage(buildah: (...args: string[]) => Promise<string>) {
  const container = (await buildah("from", "scratch")).trim();
  await buildah("copy", container, (await findProgram("micromamba", process.env))!, "/bin/micromamba");
  await buildah("commit", "--quiet", "--rm", "--format", "docker", container, "micromamba");
  return "localhost/micromamba";
}
