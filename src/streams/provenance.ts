import { BACKBONES, BACKBONES_VERSION, type BackboneName } from "../nn/backbones.js";

/** What a model records of a backbone that its features came through. */
export function provenance(name: BackboneName) {
  const { repository, revision, sha256, licence, preprocessing } = BACKBONES[name];
  return { name, repository, revision, sha256, licence, preprocessing, graph: BACKBONES_VERSION };
}
