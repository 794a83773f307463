// The common part of Markdown, as elements. Its HTML stays text, and nothing is fetched.

const INLINE = /\\([^\w\s]|_)|`([^`]+)`|\*\*(.+?)\*\*|(!?)\[([^\]]*)\]\(([^\s)]+)\)/g;
const PICTURE = /^data:image\/(png|jpeg|gif|webp);base64,/;
const BULLET = /^\s*[-*+] /;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function inline(text) {
  const parts = [];
  let end = 0;
  for (const found of text.matchAll(INLINE)) {
    const [whole, escaped, code, strong, bang, words, address] = found;
    parts.push(text.slice(end, found.index));
    end = found.index + whole.length;
    if (escaped) parts.push(escaped);
    else if (code) parts.push(element("code", code));
    else if (strong) parts.push(element("strong", ...inline(strong)));
    else if (bang && PICTURE.test(address))
      parts.push(Object.assign(element("img"), { src: address, alt: words }));
    else parts.push(`${words} (${address})`);
  }
  return [...parts, text.slice(end)];
}

function codeBlock(lines, language) {
  const tone = (line) => (language === "diff" && { "+": "done", "-": "error" }[line[0]]) || "";
  const spans = lines.map((line) => element("span", `${line}\n`));
  spans.forEach((span, index) => (span.dataset.status = tone(lines[index])));
  return element("pre", ...spans);
}

function tableRow(line, tag) {
  const cells = line.trim().split(/(?<!\\)\|/).slice(1, -1);
  return element("tr", ...cells.map((cell) => element(tag, ...inline(cell.trim()))));
}

export function render(markdown) {
  const lines = markdown.split("\n");
  const blocks = [];
  const takeWhile = (fits) => {
    const end = lines.findIndex((line) => !fits(line));
    return lines.splice(0, end < 0 ? lines.length : end);
  };
  while (lines.length) {
    const [, fence, language] = lines[0].match(/^(`{3,})(\w*)/) ?? [];
    if (fence) {
      lines.shift();
      blocks.push(codeBlock(takeWhile((line) => !line.startsWith(fence)), language));
      lines.shift();
    } else if (lines[0].startsWith("|")) {
      const [head, , ...rows] = takeWhile((line) => line.startsWith("|"));
      blocks.push(element("table", tableRow(head, "th"), ...rows.map((row) => tableRow(row, "td"))));
    } else if (BULLET.test(lines[0])) {
      const items = takeWhile((line) => BULLET.test(line)).map((line) => line.replace(BULLET, ""));
      blocks.push(element("ul", ...items.map((item) => element("li", ...inline(item)))));
    } else {
      const [, hashes, text] = lines.shift().match(/^(#+ )?([^]*)/);
      if (text.trim()) blocks.push(element(hashes ? "h4" : "p", ...inline(text)));
    }
  }
  return blocks;
}
