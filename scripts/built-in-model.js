// Rebuilds assets/rvl-cdip.pagesort from a folder with a subfolder for each of RVL-CDIP's classes.
// usage: node scripts/built-in-model.js DATA
import { statSync } from "node:fs";
import { train } from "../dist/index.js";
import { BUILT_IN } from "../dist/model/stored.js";

const MAX_BYTES = 10e6;

const model = await train(process.argv[2]);
await model.save(BUILT_IN);
await model.close();
const { size } = statSync(BUILT_IN);
console.log(`${size} bytes, cross-validated accuracy ${model.summary.crossValidation.accuracy}`);
if (size > MAX_BYTES) throw new Error(`the built-in model is over ${MAX_BYTES} bytes`);
