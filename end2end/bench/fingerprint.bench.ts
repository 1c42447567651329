/** The fingerprint in wasm, beside Drain3 with masks. scripts/bench builds the one and installs the other. */
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { test } from "@playwright/test";
import { letter } from "./letters";
import { medians, report } from "./measure";

const DRAIN = String.raw`
import sys, time
from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig
config = TemplateMinerConfig()
config.masking_instructions = [MaskingInstruction(pattern, name) for name, pattern in {
    "email": r"\S+@\S+", "uuid": r"\b[0-9a-f]{8}-[0-9a-f-]{27}\b", "time": r"\d{4}-\d\d-\d\dT[\d:.]+Z?",
    "address": r"\b\d+(\.\d+){3}(:\d+)?", "id": r"\b(?=\w*\d)\w{8,}\b", "n": r"\b\d+(\.\d+)?\b"}.items()]
miner, errors = TemplateMiner(config=config), sys.stdin.read().split("\0")
start = time.perf_counter()
for error in errors:
    miner.add_log_message(error)
print(len(errors) / (time.perf_counter() - start))
`;

test("fingerprints a second", async () => {
  const errors = Array.from({ length: 100_000 }, (_, n) => `${letter(n).errorClass}: ${letter(n).error}`);
  const input = errors.join("\0");
  const wasm = createRequire(import.meta.url)(process.env.BENCH_FINGERPRINT!);
  const ours = async () => {
    const start = performance.now();
    wasm.count_causes(input);
    return (errors.length * 1000) / (performance.now() - start);
  };
  const drain = async () => Number(execFileSync(process.env.BENCH_PYTHON!, ["-c", DRAIN], { input, stdio: "pipe" }));
  const [rate, drainRate] = await medians([ours, drain], 3);
  report("Fingerprints, in wasm", rate, "a second", ["Drain3 with masks", drainRate]);
});
