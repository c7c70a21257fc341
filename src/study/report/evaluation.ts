import type { Stored } from "../../model/stored.js";
import type { Scored } from "../evaluate.js";
import { answerSections } from "./answers.js";
import { modelSections, timeSection } from "./model.js";
import type { Report } from "./report.js";
import { between, counted, percent } from "./wording.js";

export function evaluationReport(
  { evaluation, outcomes, seconds }: Scored,
  stored: Stored,
  subject: string,
): Report {
  const { documents, accuracy, macroF1, coverage, acceptedAccuracy, intervals } = evaluation;
  const right =
    acceptedAccuracy === null
      ? ""
      : `, of which ${percent(acceptedAccuracy)} right (${between(...intervals.acceptedAccuracy)})`;
  return {
    title: "Evaluation",
    subject,
    summary: [
      `Accuracy ${percent(accuracy)} on ${counted(documents, "document")} (95% interval ${between(...intervals.accuracy)}), macro F1 ${percent(macroF1)}.`,
      `Accepted ${percent(coverage)}${right}.`,
    ],
    sections: [
      ...answerSections(outcomes),
      ...modelSections(stored),
      timeSection([["classifying", seconds, documents]]),
    ],
  };
}
