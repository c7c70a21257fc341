import { useRef, useState } from "preact/hooks";
import type { ErrorReport } from "../src/errors.js";
import type { Batch, Labelled, Labelling } from "../src/server/review/schemas.js";
import { call, documentPath } from "./api.js";
import { counted, sentence } from "./words.js";

/** What puts one change back. */
interface Step {
  said: string;
  cut?: Pick<Batch, "id" | "firstPages">;
  labels: Labelling[];
}

const MAX_STEPS = 200;

/** Makes changes and undoes them. The steps belong to the tab, so nobody undoes another's work. */
export function useHistory() {
  const steps = useRef<Step[]>(JSON.parse(sessionStorage.getItem("steps") ?? "[]")).current;
  const [notice, setNotice] = useState<{ text: string; failed?: boolean }>();
  const fail = ({ message }: ErrorReport) => setNotice({ text: sentence(message), failed: true });
  const save = () => sessionStorage.setItem("steps", JSON.stringify(steps.slice(-MAX_STEPS)));
  const relabel = (documents: Labelling[]) =>
    call<Labelled>("POST", "v1/review/labels", { documents });
  const recut = (id: string, firstPages: number[]) =>
    call<Labelled>("PUT", documentPath(id, "batch"), { firstPages });
  const record = (step: Step) => {
    steps.push(step);
    save();
    setNotice({ text: step.said });
  };

  return {
    notice,
    fail,
    canUndo: steps.length > 0,

    label: (ids: string[], label: string) =>
      relabel(ids.map((id) => ({ id, label, confirmed: true })))
        .then(({ undo, errors }) => {
          if (undo.length > 0)
            record({
              said: `Filed ${counted(undo.length, "document")} as ${label}.`,
              labels: undo,
            });
          if (errors[0]) throw errors[0];
        })
        .catch(fail),

    cut: (batch: Batch, firstPages: number[]) =>
      recut(batch.id, firstPages).then(({ undo }) => {
        const cut = { id: batch.id, firstPages: batch.firstPages };
        record({ said: `Cut into ${counted(firstPages.length, "document")}.`, cut, labels: undo });
      }, fail),

    /** Gives the id of a document that was put back. */
    async undo(): Promise<string | undefined> {
      const step = steps.at(-1);
      if (!step) return;
      try {
        if (step.cut) await recut(step.cut.id, step.cut.firstPages);
        const { errors } = await relabel(step.labels);
        steps.pop();
        if (errors[0]) throw errors[0];
        setNotice({ text: `Undone: ${step.said}` });
        return step.labels[0]?.id;
      } catch (error) {
        fail(error as ErrorReport);
      } finally {
        save();
      }
    },
  };
}

export type History = ReturnType<typeof useHistory>;
