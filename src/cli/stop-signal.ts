/** Aborts when the user or a supervisor asks Baton to stop. A second request exits at once, which the journal makes safe. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAsked = 0;
  const stop = (): void => {
    // npm passes on the Ctrl-C that the terminal has already sent to the whole group.
    if (controller.signal.aborted && performance.now() - firstAsked > 500) process.exit(130);
    firstAsked ||= performance.now();
    controller.abort();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  // pm2 on Windows has no signals, and sends this message instead.
  if (process.send !== undefined) process.on("message", (message) => message === "shutdown" && stop());
  return controller.signal;
}
