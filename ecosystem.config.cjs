// For pm2. Settings come from the .env beside this file, or from the environment. See docs/operating.md.
module.exports = {
  apps: [
    {
      name: "baton",
      cwd: __dirname,
      script: "dist/main.js",
      // In cluster mode pm2 holds the port, so a reload starts the new process before it stops the old one.
      exec_mode: "cluster",
      instances: 1,
      wait_ready: true,
      listen_timeout: 60_000,
      // Longer than the 7 seconds that Baton gives to calls in flight.
      kill_timeout: 15_000,
      // Windows has no signal that a process can answer.
      shutdown_with_message: process.platform === "win32",
      max_memory_restart: "512M",
      exp_backoff_restart_delay: 100,
      // pm2's own instrumentation costs memory, and Baton has /metrics.
      pmx: false,
      // pm2 would otherwise load every source map at each start.
      disable_source_map_support: true,
      env: { NODE_ENV: "production" },
    },
  ],
};
