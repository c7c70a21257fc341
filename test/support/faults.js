// Preloaded with NODE_OPTIONS, this makes a worker die or hang on a file that is named for it.
if (process.send) {
  process.on("newListener", function inject(event) {
    if (event !== "message") return;
    process.off("newListener", inject).on("message", ({ input }) => {
      if (/crash\.\w+$/.test(input?.source?.name)) process.kill(process.pid, "SIGKILL");
      if (/hang\.\w+$/.test(input?.source?.name)) {
        process.send({ kind: "page" });
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      }
    });
  });
}
