/** A PDF with 50 lines of text on each page. Another title makes it another file, which no cache knows. */
export function pdf(title: string, pages: number): Buffer {
  const numbers = Array.from({ length: pages }, (_, index) => index + 1);
  const textOf = (page: number): string => {
    const lines = Array.from({ length: 50 }, (_, line) => `(${title}, page ${page}, line ${line + 1} of the text) '`);
    return `BT /F1 10 Tf 14 TL 50 780 Td ${lines.join(" ")} ET`;
  };
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages} /Kids [${numbers.map((page) => `${2 + 2 * page} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...numbers.flatMap((page) => [
      "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >> " +
        `/Contents ${3 + 2 * page} 0 R >>`,
      `<< /Length ${textOf(page).length} >>\nstream\n${textOf(page)}\nendstream`,
    ]),
  ];

  let body = "%PDF-1.4\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [place, object] of objects.entries()) {
    index += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${place + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(body + index + trailer);
}
