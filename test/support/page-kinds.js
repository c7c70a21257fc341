// What stands on each kind of synthetic page. All names and firms are made up.
import { createHash } from "node:crypto";

export const KINDS = ["form", "invoice", "letter", "receipt"];

const list = (text) => text.split("|");
const WORDS = {
  eng: {
    firms: list("Northfield Supplies|Harbour Engineering|Maple Print Works|Stone Valley Foods"),
    people: list("Anna Miller|James Carter|Helen Brooks|Peter Walsh|Laura Finch|Simon Reed"),
    streets: list("Station Road|Mill Lane|High Street|Park Avenue|Church Close"),
    towns: list("Ashford|Kingsbridge|Redhill|Whitby|Marlow"),
    goods: list("Copy paper|Toner cartridge|Desk lamp|Repair work|Cable set|Delivery|Ring binder"),
    letter: list("Dear|Yours sincerely,"),
    sentences: [
      "Thank you for your letter, which reached us at the start of last week.",
      "We have talked over your proposal and would be glad to take it further.",
      "I am sorry that it has taken so long to send you an answer.",
      "Our committee meets again next month, and I hope that you can join us.",
      "Please let me know which day would suit you best for a visit.",
      "The report that you asked for is enclosed with this letter.",
      "It was a pleasure to meet you and your colleagues in the spring.",
      "Should you have any questions, do not hesitate to write or call.",
      "We look forward to working with you in the coming year.",
    ],
    invoice: list(
      "INVOICE|Invoice number|Date|Description|Quantity|Price|Amount|Subtotal|Tax|Total due|" +
        "Payment is due within 30 days. Please quote the invoice number.",
    ),
  },
  deu: {
    firms: list("Nordfeld Bürobedarf|Hafen Maschinenbau|Ahorn Druckerei|Steintal Getränke"),
    people: list("Anna Müller|Jürgen Schäfer|Helene Groß|Peter Köhler|Laura Fink|Simon Weiß"),
    streets: list("Bahnhofstraße|Mühlenweg|Hauptstraße|Parkallee|Kirchgasse"),
    towns: list("Lübeck|Göttingen|Würzburg|Gießen|Münster"),
    goods: list("Kopierpapier|Tonerkartusche|Tischleuchte|Reparatur|Kabelsatz|Lieferung|Ordner"),
    letter: list("Guten Tag|Mit freundlichen Grüßen"),
    sentences: [
      "Vielen Dank für Ihren Brief, der uns Anfang letzter Woche erreicht hat.",
      "Wir haben Ihren Vorschlag geprüft und möchten ihn gern weiter verfolgen.",
      "Es tut mir leid, dass Sie so lange auf eine Antwort warten mussten.",
      "Unser Ausschuss tagt im nächsten Monat, und ich hoffe auf Ihre Teilnahme.",
      "Bitte teilen Sie mir mit, welcher Tag Ihnen für einen Besuch passt.",
      "Den gewünschten Bericht füge ich diesem Schreiben bei.",
      "Es war mir eine große Freude, Sie im Frühjahr kennenzulernen.",
      "Für Rückfragen stehe ich Ihnen jederzeit zur Verfügung.",
      "Wir freuen uns auf die Zusammenarbeit im kommenden Jahr.",
    ],
    invoice: list(
      "RECHNUNG|Rechnungsnummer|Datum|Bezeichnung|Menge|Preis|Betrag|Nettobetrag|Umsatzsteuer|" +
        "Gesamtbetrag|Zahlbar innerhalb von 30 Tagen ohne Abzug. Bitte Rechnungsnummer angeben.",
    ),
  },
};

/**
 * A page in points, with its drawing operators as `content` and its lines as `text`.
 * @param kind one of `KINDS`, or "blank"
 * @param language "eng", or "deu" for a letter or an invoice
 */
export function page(kind, seed = 0, { language = "eng" } = {}) {
  const [width, height] = kind === "receipt" ? [226, 520] : [612, 792];
  const [operators, lines] = [[], []];
  let draws = 0;
  const between = (low, high) => {
    const hash = createHash("sha256").update(`${kind} ${seed} ${draws++}`).digest();
    return low + (hash.readUInt32LE() % (high - low + 1));
  };
  const words = WORDS[language];
  const pick = (items) => items[between(0, items.length - 1)];
  const pen = {
    words,
    between,
    pick,
    address: () => [`${between(1, 140)} ${pick(words.streets)}`, pick(words.towns)],
    date: () => `${between(10, 28)}.${between(10, 12)}.${between(2015, 2025)}`,
    /** `y` is the baseline's distance from the top. */
    write(text, x, y, size = 11, font = "Helvetica") {
      lines.push(text);
      const escaped = text.replace(/[\\()]/g, "\\$&");
      operators.push(`BT /${font} ${size} Tf ${x} ${height - y} Td (${escaped}) Tj ET`);
    },
    box(x, y, across, down, paint = "S") {
      operators.push(`q 0.85 g 0.8 w ${x} ${height - y - down} ${across} ${down} re ${paint} Q`);
    },
  };
  ({ blank() {}, form, invoice, letter, receipt })[kind](pen);
  return { width, height, content: operators.join("\n"), text: lines.join("\n") };
}

const money = (cents) => (cents / 100).toFixed(2);

function letter({ words, between, pick, address, date, write }) {
  const [font, left, reader] = [
    pick(["Times-Roman", "Helvetica"]),
    between(64, 90),
    pick(words.people),
  ];
  let y = between(60, 85);
  const line = (text, gap = 16) => {
    y += gap;
    write(text, left, y, 12, font);
  };
  write(pick(words.firms), between(190, 240), y, 18, "Times-Bold");
  write(address().join(", "), 235, y + 16, 10, font);
  line(date(), between(55, 75));
  line(reader, 32);
  for (const part of address()) line(part);
  line(`${words.letter[0]} ${reader},`, 36);
  for (let paragraphs = between(3, 4); paragraphs > 0; paragraphs--) {
    const text = Array.from({ length: between(3, 4) }, () => pick(words.sentences)).join(" ");
    y += 10;
    for (const part of text.match(/\S.{0,76}(?= |$)/g)) line(part);
  }
  line(words.letter[1], 32);
  line(pick(words.people), 40);
}

function invoice({ words, between, pick, address, date, write, box }) {
  const [title, number, dated, ...labels] = words.invoice;
  const top = between(60, 85);
  write(pick(words.firms), 56, top, 15, "Helvetica-Bold");
  write(title, between(390, 410), top, 24, "Helvetica-Bold");
  [pick(words.people), ...address()].forEach((part, i) => {
    write(part, 56, top + 70 + 15 * i);
  });
  write(`${number}: ${between(10000, 99999)}`, 390, top + 70);
  write(`${dated}: ${date()}`, 390, top + 85);
  let y = top + between(140, 170);
  const row = (cells, font) => {
    cells.forEach((cell, i) => {
      if (cell) write(cell, [62, 300, 390, 490][i], y + 16, 11, font);
    });
    y += 24;
  };
  box(56, y, 500, 24, "B");
  row(labels.slice(0, 4), "Helvetica-Bold");
  let sum = 0;
  for (let rows = between(4, 10); rows > 0; rows--) {
    const [quantity, price] = [between(1, 12), between(300, 19000)];
    sum += quantity * price;
    box(56, y, 500, 24);
    row([pick(words.goods), String(quantity), money(price), money(quantity * price)]);
  }
  y += 12;
  row(["", "", labels[4], money(sum)]);
  row(["", "", labels[5], money(sum * 0.2)]);
  row(["", "", labels[6], money(sum * 1.2)], "Helvetica-Bold");
  write(labels[7], 56, between(700, 730), 10);
}

function form({ between, pick, write, box }) {
  const fields = list(
    "Family name|Given name|Date of birth|Home address|Telephone|Occupation|Employer|Nationality",
  );
  const questions = list(
    "Have you applied before?|Are you over eighteen?|May we contact you?|Do you need assistance?",
  );
  let y = between(60, 80);
  const title = `${pick(["APPLICATION", "REGISTRATION", "MEMBERSHIP"])} FORM`;
  write(title, between(180, 210), y, 18, "Helvetica-Bold");
  write("Please complete every section in block capitals and tick the boxes.", 140, y + 20, 10);
  y += 40;
  for (const section of ["Section A: Applicant", "Section B: Next of kin"]) {
    box(50, y, 512, 20, "B");
    write(section, 56, y + 14, 11, "Helvetica-Bold");
    y += 20;
    for (let rows = between(3, 5); rows > 0; rows--, y += 38) {
      const split = between(200, 310);
      box(50, y, split, 38);
      box(50 + split, y, 512 - split, 38);
      for (const x of [55, 55 + split]) write(`${pick(fields)}:`, x, y + 13, 10);
    }
    y += 14;
  }
  for (const question of questions.slice(between(0, 1))) {
    y += 22;
    write(question, 56, y);
    for (const [answer, x] of Object.entries({ Yes: 380, No: 460 })) {
      box(x, y - 10, 11, 11);
      write(answer, x + 18, y);
    }
  }
  box(110, y + 50, 200, 0);
  write("Signature", 56, y + 50);
}

function receipt({ between, pick, address, date, write }) {
  const goods = list("MILK|BREAD|APPLES|COFFEE|BUTTER|RICE|TOMATOES|CHEESE|SOAP|ORANGE JUICE|EGGS");
  let y = between(20, 40);
  const line = (left, right = "") => {
    y += 15;
    write(left + right.padStart(right ? 30 - left.length : 0), 18, y, 10.5, "Courier");
  };
  const centred = (text) => line(text.padStart(15 + text.length / 2));
  centred(pick(["CORNER MARKET", "FRESH FOOD STORE", "DAILY GROCER"]));
  for (const part of address()) centred(part.toUpperCase());
  line(`RECEIPT ${between(1000, 9999)}`, date());
  line("-".repeat(30));
  let sum = 0;
  for (let rows = between(6, 16); rows > 0; rows--) {
    const price = between(49, 899);
    sum += price;
    line(pick(goods), money(price));
  }
  line("-".repeat(30));
  const cash = Math.ceil(sum / 1000) * 1000;
  line("TOTAL", money(sum));
  line("CASH", money(cash));
  line("CHANGE", money(cash - sum));
  y += 15;
  centred("THANK YOU, COME AGAIN");
}
