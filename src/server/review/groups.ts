import type { Look } from "./likeness.js";

/** A new document is compared with this many groups, the latest, so each costs a bounded time. */
const MAX_FOUNDERS = 4000;

/**
 * Groups documents as they come: each joins the group whose first member is most alike, or starts one
 * (Hartigan's leader algorithm). So no group changes under the eyes of a person, except to grow.
 */
export function alikeGroups() {
  const groups = new Map<string, string>();
  const founders = new Map<string, Look>();
  return {
    has: (id: string) => groups.has(id),
    /** A document that has not been added stands alone. */
    groupOf: (id: string) => groups.get(id) ?? id,
    add(id: string, look: Look | null) {
      let [group, nearest] = [id, look?.alike ?? 0];
      for (const [founder, { kind, vector }] of founders) {
        if (kind !== look?.kind || vector.length !== look.vector.length) continue;
        let cosine = 0;
        for (let i = 0; i < vector.length; i++) cosine += vector[i]! * look.vector[i]!;
        if (cosine >= nearest) [group, nearest] = [founder, cosine];
      }
      groups.set(id, group);
      if (look && group === id) founders.set(id, look);
      if (founders.size > MAX_FOUNDERS) founders.delete(founders.keys().next().value!);
    },
  };
}
