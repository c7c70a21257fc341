/** The items of each key, in the order met. It is `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item, index: number) => Key) {
  const groups = new Map<Key, Item[]>();
  for (const [index, item] of items.entries()) {
    const key = keyOf(item, index);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}
