// A real Redis and a real S3 server (SeaweedFS), each on free loopback ports, for tests and benchmarks.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Why tests that need these programs are skipped, or null. CI makes their absence a failure. */
export function missing(...programs) {
  const folders = process.env.PATH.split(delimiter);
  const absent = programs.filter((name) => !folders.some((dir) => existsSync(join(dir, name))));
  if (absent.length === 0) return null;
  const reason = `${absent.join(" and ")} not on PATH`;
  if (process.env.PAGESORT_TEST_SERVERS === "required") throw new Error(reason);
  process.stderr.write(`Skipping tests that need a server: ${reason}; see docs/scaling.md.\n`);
  return reason;
}

/** Waits until `check` gives something, and gives that. */
export async function until(check, seconds = 120) {
  for (const end = Date.now() + 1000 * seconds; Date.now() < end; await sleep(50)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`never came true: ${check}`);
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});

/** A process that does not outlive this one. `ended` gives its exit status, or its signal. */
export function launch(program, args, { env, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...env } });
  children.add(child);
  const running = {
    child,
    stdout: "",
    stderr: "",
    ended: once(child, "close").then(([code, signal]) => {
      children.delete(child);
      return code ?? signal;
    }),
    stop(signal = "SIGKILL") {
      child.kill(signal);
      return running.ended;
    },
  };
  for (const name of ["stdout", "stderr"]) {
    child[name]?.setEncoding("utf8").on("data", (text) => {
      running[name] += text;
    });
  }
  return running;
}

/** `start` after `stop` brings back what was on disk. */
export async function redisServer(folder, { persist = true, password = "" } = {}) {
  const [port] = await freePorts(1);
  const settings = {
    bind: "127.0.0.1",
    port,
    dir: folder,
    save: "",
    appendonly: persist ? "yes" : "no",
    requirepass: password,
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  let server;
  const start = async () => {
    server = launch("redis-server", args);
    await until(() => server.stdout.includes("Ready to accept connections"));
  };
  await start();
  const url = `redis://${password && `:${password}@`}127.0.0.1:${port}`;
  return { url, start, stop: () => server.stop(), pid: () => server.child.pid };
}

/** `env` is all that a client needs. It names this server, and rules out any other. */
export async function s3Server(folder) {
  const services = ["master", "volume", "filer", "s3"];
  const ports = await freePorts(2 * services.length);
  const credentials = [{ accessKey: "pagesort", secretKey: "for-tests-only" }];
  const identities = [{ name: "tests", credentials, actions: ["Admin", "Read", "Write", "List"] }];
  writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities }));
  const args = [
    ...["server", "-s3", "-ip=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"],
    ...["-dir=.", "-s3.config=s3.json", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"],
    ...["-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0"],
    "-master.electionTimeout=1s",
    ...services.flatMap((name, i) => [
      `-${name}.port=${ports[2 * i]}`,
      `-${name}.port.grpc=${ports[2 * i + 1]}`,
    ]),
  ];
  const server = launch("weed", args, { cwd: folder, stdio: "ignore" });
  const env = awsEnv(ports[6], folder);
  const answers = () => fetch(env.AWS_ENDPOINT_URL_S3).catch(() => null);
  await until(answers);
  return { env, port: ports[6], stop: () => server.stop() };
}

/** Settings for an S3 client that keep it to this loopback port, whatever the user has configured. */
export function awsEnv(port, emptyFolder) {
  return {
    AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${port}`,
    AWS_ACCESS_KEY_ID: "pagesort",
    AWS_SECRET_ACCESS_KEY: "for-tests-only",
    AWS_SESSION_TOKEN: "",
    AWS_PROFILE: "",
    AWS_REGION: "us-east-1",
    AWS_CONFIG_FILE: join(emptyFolder, "no-config"),
    AWS_SHARED_CREDENTIALS_FILE: join(emptyFolder, "no-credentials"),
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  };
}

/** Passes connections on to a port, except between `cut` and `mend`. */
export async function unreliableLink(port) {
  const sockets = new Set();
  let broken = false;
  const server = createServer((near) => {
    if (broken) return near.destroy();
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const cut = () => {
    broken = true;
    for (const socket of sockets) socket.destroy();
  };
  const mend = () => {
    broken = false;
  };
  return { port: server.address().port, cut, mend, close: () => cut() ?? server.close() };
}
