import type { Audit, Entry } from "../audit.js";
import type { Cell, Picture, Report, Section } from "./report.js";
import { counted, percent } from "./wording.js";

const LISTED = 20;
const PICTURED = 60;
const MAX_ROWS = 2000;
/** Of one group of duplicates, which may be hundreds. */
const A_GROUP = 4;

export function auditReport({ result, sources }: Audit, subject: string): Report {
  const { documents, duplicates, shared, judged, leftOut, suspects } = result;
  const picture = (
    { file, page }: Entry & { page?: number | null },
    ...caption: string[]
  ): Picture => ({
    source: sources.get(file)!,
    page: page ?? undefined,
    caption: [...caption, file],
  });
  const groupPictures = (groups: (Entry & { page?: number | null })[][]) =>
    groups.flatMap((members, g) =>
      members
        .filter(
          (member, m) =>
            m < A_GROUP || !members.slice(0, A_GROUP).some(({ set }) => set === member.set),
        )
        .slice(0, 2 * A_GROUP)
        .map((member) => picture(member, `Group ${g + 1}: ${member.label}`)),
    );
  const sharedGroups = (shared ?? []).map(({ pages }) => pages);
  const leaked = new Set(
    sharedGroups.flat().flatMap(({ set, file }) => (set === "data" ? [] : file)),
  );
  const conflicts = duplicates.filter(({ conflict }) => conflict).length;
  return {
    title: "Audit",
    subject,
    summary: [
      `Of ${counted(documents, "document")}, ${duplicates.flatMap(({ files }) => files).length} are in ${counted(duplicates.length, "group")} of duplicates, ${conflicts} of those with conflicting labels.`,
      ...(shared
        ? [
            `Documents for testing or validation that share a page with another set: ${leaked.size}.`,
          ]
        : []),
      judged > 0
        ? `Labels that a model which had not seen them disagrees with: ${suspects.length} of ${judged}.`
        : "No label could be checked: that takes two classes, and two different documents in a class that the streams were not trained on.",
      ...(leftOut.length > 0
        ? [`Streams left out, as their networks learn from these documents: ${leftOut.join(", ")}.`]
        : []),
    ],
    sections: [
      ...listing(
        "Likely wrong labels",
        "From the least likely label. Further down, more of them are hard pages whose labels are right.",
        ["file", "label", "its chance", "suggested", "its chance"],
        suspects.map((each) => [
          each.file,
          each.label,
          percent(each.labelScore, 2),
          each.suggested,
          percent(each.suggestedScore),
        ]),
        suspects.map((each) =>
          picture(
            each,
            `Filed as ${each.label}`,
            `Looks like ${each.suggested}, ${percent(each.suggestedScore, 0)}`,
          ),
        ),
      ),
      ...listing(
        "Duplicates",
        "Copies of a file, and documents whose pages all look alike. Groups with conflicting labels come first.",
        ["group", "likeness", "file", "label"],
        duplicates.flatMap(({ exact, files }, g) =>
          files.map(({ file, label }) => [g + 1, exact ? "same bytes" : "look alike", file, label]),
        ),
        groupPictures(duplicates.map(({ files }) => files)),
      ),
      ...listing(
        "Shared pages",
        "A page that was trained on makes a test too easy.",
        ["group", "set", "file", "page"],
        sharedGroups.flatMap((pages, g) =>
          pages.map(({ set, file, page }) => [g + 1, set, file, page ?? "all"]),
        ),
        groupPictures(sharedGroups),
      ),
    ],
  };
}

/** The first findings for the terminal, with pictures, and the rest for the HTML file alone. */
function listing(
  title: string,
  note: string,
  header: string[],
  rows: Cell[][],
  pictures: Picture[],
): Section[] {
  if (rows.length === 0) return [];
  const first = rows.length > LISTED ? `, the first ${LISTED} of ${rows.length}` : "";
  const cut =
    rows.length > MAX_ROWS ? `These reach number ${MAX_ROWS}; the JSON output has all.` : undefined;
  const rest = {
    title: `${title}, continued`,
    note: cut,
    htmlOnly: true,
    table: [header, ...rows.slice(LISTED, MAX_ROWS)],
  };
  return [
    {
      title: title + first,
      note,
      table: [header, ...rows.slice(0, LISTED)],
      pictures: pictures.slice(0, PICTURED),
    },
    ...(rows.length > LISTED ? [rest] : []),
  ];
}
