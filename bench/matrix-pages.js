// Pages of 200 made-up templates, which no setting was chosen on. Even templates are forms and odd
// ones circulars, so the same pages serve as 200 narrow classes or as 2 broad ones.
import { seeded } from "../dist/stats/random.js";

export const TEMPLATES = 200;

const WORDS =
  `account address advance agency agreement allowance amount annual appeal approval asset
audit balance bank benefit board branch budget building capital cargo carrier certificate change charge
claim client committee company contract cost council county cover credit customs damage delivery
department deposit director district division duty employee energy engine equipment estate estimate
expense export facility farm finance fleet freight fuel fund grant harbour health hearing holiday
housing import income inspection insurance interest inventory journey labour land lease ledger library
licence loan machine maintenance manager market material meeting member mortgage motor notice number
office order owner parcel parish partner patient payment pension period permit planning policy postage
premium product project property purchase quality quarter railway receipt record refund region register
renewal rent repair report request research reserve return review safety salary sample schedule school
section security service share shipment signature society staff station statement storage student supply
survey tariff tenant tender title trade training transfer transport travel trust union value vehicle
voucher warehouse warranty water weight welfare witness workshop`.split(/\s+/);
const FONTS = ["Helvetica", "Times-Roman", "Courier"];

function dice(seed) {
  const random = seeded(seed);
  const between = (low, high) => low + Math.floor(random() * (high - low + 1));
  const pick = (items) => items[between(0, items.length - 1)];
  const words = (count) => Array.from({ length: count }, () => pick(WORDS)).join(" ");
  return { between, pick, words };
}

/** Page `number` of the endless supply, which takes the templates in turn, as `textPdf` takes it. */
export function templatePage(number) {
  const [fixed, filled] = [dice(-1 - (number % TEMPLATES)), dice(number)];
  const [font, left] = [fixed.pick(FONTS), fixed.between(45, 95)];
  const skew = filled.between(-8, 8) / 1000;
  const operators = [
    `1 ${skew} ${-skew} 1 ${filled.between(-9, 9)} ${filled.between(-9, 9)} cm 0.8 w`,
  ];
  const write = (text, x, y, size = 11, face = font) =>
    operators.push(`BT /${face} ${size} Tf ${x} ${792 - y} Td (${text}) Tj ET`);

  let y = fixed.between(55, 110);
  write(fixed.words(2).toUpperCase(), fixed.between(left, 280), y, 17, "Helvetica-Bold");
  write(fixed.words(4), fixed.between(left, 280), y + 20, 10);
  y += fixed.between(45, 90);
  const isForm = number % 2 === 0;
  for (let parts = isForm ? fixed.between(8, 14) : fixed.between(3, 4); parts > 0; parts--) {
    if (isForm) {
      const [column, height] = [fixed.between(190, 280), fixed.between(24, 38)];
      operators.push(`${left} ${792 - y - height} 470 ${height} re S`);
      write(`${fixed.words(2)}:`, left + 6, y + 17);
      const answer = `${filled.words(filled.between(1, 2))} ${filled.between(1, 9999)}`;
      if (filled.between(0, 4) > 0) write(answer, left + column, y + 17);
      y += height;
    } else {
      write(fixed.words(3), left, y, 12, "Times-Bold");
      const lines = [fixed.words(8), fixed.words(8)];
      for (let more = filled.between(1, 4); more > 0; more--) lines.push(filled.words(8));
      for (const [i, line] of lines.entries()) write(line, left, y + 16 * (i + 1));
      y += 16 * lines.length + 38;
    }
  }
  write(fixed.words(5), fixed.between(left, 240), fixed.between(735, 765), 9);
  return { width: 612, height: 792, content: operators.join("\n") };
}
