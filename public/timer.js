// A worker's timers stay punctual while its tab is hidden.
addEventListener("message", ({ data, ports }) => setTimeout(() => ports[0].postMessage(null), data));
