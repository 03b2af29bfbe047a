import { generateKeyPairSync, randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/folder.js";
import { demandOk, freePort, program, run, serve } from "./programs.js";

/** A real API server with nothing behind it, and a kubectl that knows no other. */
async function startCluster() {
  const token = randomUUID();
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" });
  const folder = temporaryFolder({ "tokens.csv": `${token},admin,1,system:masters\n`, "key.pem": key, kubeconfig: "" });
  const [store, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const etcd = [
    `--data-dir=${folder.path("etcd")}`,
    `--listen-client-urls=${store}`,
    `--advertise-client-urls=${store}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ];
  await serve(program("etcd"), etcd, () => demandOk(`${store}/health`));

  const port = await freePort();
  const access = [
    `--kubeconfig=${folder.path("kubeconfig")}`,
    `--cache-dir=${folder.path("cache")}`,
    `--server=https://127.0.0.1:${port}`,
    `--certificate-authority=${folder.path("certificates/apiserver.crt")}`,
    `--token=${token}`,
  ];
  const kubectl = (...args: string[]) => run(program("kubectl"), [...access, ...args]);
  const apiServer = [
    `--etcd-servers=${store}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    `--secure-port=${port}`,
    "--endpoint-reconciler-type=none",
    `--cert-dir=${folder.path("certificates")}`,
    `--token-auth-file=${folder.path("tokens.csv")}`,
    "--service-account-issuer=https://cluster.test",
    `--service-account-key-file=${folder.path("key.pem")}`,
    `--service-account-signing-key-file=${folder.path("key.pem")}`,
    "--service-cluster-ip-range=10.96.0.0/24",
  ];
  await serve(program("kube-apiserver"), apiServer, () => kubectl("get", "--raw", "/readyz"));
  return { folder, kubectl };
}

test("a real kube-apiserver accepts the manifests in a strict dry run, under the restricted pod standard", async () => {
  const { folder, kubectl } = await startCluster();
  const rendered = await run(program("kustomize"), ["build", "deploy/kubernetes"]);
  // A dry run creates no namespace, and the rest cannot be judged without it.
  await kubectl("apply", "-f", "deploy/kubernetes/namespace.yaml");
  const dryRun = (manifests: string) => {
    const file = folder.write({ "all.yaml": manifests }).path("all.yaml");
    return kubectl("apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-o", "name", "-f", file);
  };

  const perWorkspace = ["deployment.apps", "service", "persistentvolumeclaim"];
  expect((await dryRun(rendered)).split("\n")).toEqual(
    expect.arrayContaining([
      ...perWorkspace.flatMap((kind) => [`${kind}/baton-alpha`, `${kind}/baton-beta`]),
      "ingress.networking.k8s.io/baton",
      "networkpolicy.networking.k8s.io/only-from-ingress",
    ]),
  );
  await expect(dryRun(rendered.replace("livenessProbe", "livelinessProbe"))).rejects.toThrow(/unknown field/);
  await expect(dryRun(rendered.replace("runAsNonRoot: true", "runAsNonRoot: false"))).rejects.toThrow(/PodSecurity/);
});
