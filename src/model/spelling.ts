/** Names that differ only in letter case, spacing or Unicode form are the same name. */
export function folded(name: string): string {
  return name.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();
}

/** Gives each label the spelling of the `known` class, or else of its own first use. */
export function speller(known: string[]): (label: string) => string {
  const spellings = new Map(known.map((name) => [folded(name), name]));
  return (label) => {
    const spelling = spellings.get(folded(label)) ?? label.normalize("NFC").trim();
    spellings.set(folded(label), spelling);
    return spelling;
  };
}
