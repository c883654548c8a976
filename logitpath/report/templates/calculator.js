"use strict";
const TELLING = Math.log(1.5);  // A blank that moves the odds this far is pointed out.
const model = JSON.parse(document.getElementById("model").textContent);
const entries = [...document.querySelectorAll(".entry")];
const byId = id => document.getElementById(id);
const sum = values => values.reduce((a, b) => a + b, 0);
const outcome = k => `${model.target} = ${model.classes[k]}`;
const say = (code, values) => model.words[code].replace(/[{](\w+)[}]/g, (_, name) => values[name]);

// The operations of terms/expression.py. A cell has a `value`: a number, NaN, or a level's code.
function evaluate([operation, data, ...operands], cells) {
  const [x, y] = operands.map(operand => evaluate(operand, cells));
  switch (operation) {
    case "constant": return data;
    case "number": return Number.isNaN(cells[data[0]].value) ? data[1] : cells[data[0]].value;
    case "gap": return Number(Number.isNaN(cells[data].value));
    case "coded": return Number(cells[data[0]].code === data[1]);
    case "level": return data[1][cells[data[0]].value] ?? data[2];
    case "lookup": return data[x];
    case "bin": return data.filter(cut => cut <= x).length;
    case "add": return x + y;
    case "multiply": return x * y;
    case "log": return Math.log(x);
    case "positive": return Math.max(x, 0);
  }
}

// From what the terms add to each score, to each class's probability.
function probabilities(added) {
  const held = added.map(value => Math.min(Math.max(value, -model.huge), model.huge));
  const scores = model.intercept.map((intercept, k) => intercept + held[k % held.length]);
  if (model.family === "softmax") {
    const odds = scores.map(score => Math.exp(score - Math.max(...scores)));
    return odds.map(own => own / sum(odds));
  }
  const reaching = [1, ...scores.map(score => 1 / (1 + Math.exp(-score))), 0];
  return model.classes.map((_, k) => reaching[k] - reaching[k + 1]);
}

function readNumber(text, column) {
  const plain = model.swaps.reduce((so, [from, to]) => so.replaceAll(from, to), text);
  const bare = [...plain].filter(character => !column.dropped.includes(character)).join("");
  let value = Number(bare.replace("(", "-").replace(/(.*)-$/, "-$1").replace(column.decimal, "."));
  if (!new RegExp(column.pattern).test(plain)) value = NaN;
  if (plain.includes("%")) value /= column.percent;
  if (column.gapWords.includes(text.toLowerCase()) || column.gapNumbers.includes(value)) {
    return {value: NaN, code: column.codes.find(code => code === value), remark: say("gap_code")};
  }
  if (!Number.isFinite(value)) {
    return {unread: true, remark: say("not_number", {example: `12${column.decimal}5`})};
  }
  // "1,500" and "5%" may not be what the person meant.
  const isPlain = Number(text.replace(column.decimal, ".")) === value;
  const read = String(Number(value.toPrecision(15))).replace(".", column.decimal);
  return {value, remark: isPlain ? "" : say("read_as", {value: read})};
}

function read(entry, column) {
  const text = entry.value.replace(new RegExp(`^[${model.padding}]+|[${model.padding}]+$`, "g"), "");
  if (entry.validity.badInput) return {unread: true, remark: say("not_date")};
  if (!text) return {value: column.kind === "category" ? column.blank : NaN, text: say("blank"), blank: true};
  if (column.kind === "category") return {value: Number(text), text: entry.selectedOptions[0].text};
  const cell = column.kind === "date" ? {value: entry.valueAsNumber / 86400000} : readNumber(text, column);
  const [low, high] = column.range, beyond = Math.max(low - cell.value, cell.value - high);
  if (beyond > 0) {
    cell.outside = true;
    cell.remark = `${cell.remark ?? ""} ${say(beyond > model.far * (high - low) ? "far" : "outside")}`;
  }
  return {...cell, text};
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);  // Strings become text, never markup.
  return made;
}

// Never 0% or 100%, which no model can know.
function percent(share) {
  if (share < 0.00001) return "< 0.001%";
  if (share > 0.999) return "> 99.9%";
  return (share < 0.01 ? (100 * share).toPrecision(2) : (100 * share).toFixed(1)) + "%";
}

function times(logOdds) {
  if (Math.abs(logOdds) > Math.log(1000)) return logOdds > 0 ? "> 1000" : "< 0.001";
  return "× " + Math.exp(logOdds).toPrecision(logOdds < 0 ? 2 : 3);
}

// How far each term moves the log-odds of the chosen class, the largest first.
function movesOf(effects, chosen) {
  return model.terms.map((term, at) => {
    const own = effects[at].map((effect, k) => effect - term.averages[k]);
    const others = own.filter((_, k) => k !== chosen);
    return {term, size: own.length === 1 ? own[0] : own[chosen] - sum(others) / others.length};
  }).sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
}

function showMoves(moves, cells, chosen) {
  const reach = Math.max(1, ...moves.map(move => Math.abs(move.size)));
  byId("reading").textContent = say("moves_" + model.family, {name: outcome(model.family === "softmax" ? chosen : model.classes.length - 1)});
  byId("moves").replaceChildren(...moves.map(({term, size}) => {
    const className = size > 0 ? "up" : "down", bar = element("i", {className});
    const length = 50 * Math.abs(size) / reach;
    Object.assign(bar.style, {width: length + "%", marginLeft: (size > 0 ? 50 : 50 - length) + "%"});
    const names = term.columns.map(at => model.columns[at].label).join(" × ");
    const values = element("small", {}, term.columns.map(at => cells[at].text).join(" × "));
    const amount = element("data", {value: size, className}, times(size));
    return element("tr", {}, element("td", {}, names, values), element("td", {}, bar), element("td", {}, amount));
  }));
}

function showProbabilities(shares, chosen) {
  const line = k => element("data", {value: shares[k]}, percent(shares[k]));
  const named = (name, k) => element("div", {className: k === chosen ? "chosen" : ""}, name, line(k));
  const lines = model.family === "binary" ? [element("div", {}, line(1))] : model.classes.map(named);
  byId("probabilities").replaceChildren(...lines);
}

function showStatus(words, isWarning) {
  Object.assign(byId("status"), {textContent: words, className: isWarning ? "up" : ""});
}

function update() {
  const cells = entries.map((entry, at) => read(entry, model.columns[at]));
  entries.forEach((entry, at) => {
    entry.setAttribute("aria-invalid", Boolean(cells[at].unread));
    byId(entry.id + "-remark").textContent = cells[at].remark ?? "";
  });
  byId("reasons").hidden = true;
  byId("probabilities").replaceChildren(element("div", {}, "–"));
  const unread = cells.findIndex(cell => cell.unread), blanks = cells.filter(cell => cell.blank).length;
  if (unread >= 0) return showStatus(say("unread", {name: model.columns[unread].label}), true);
  if (blanks && blanks === cells.length) return showStatus(say("start"));

  const total = ofTerm => probabilities(model.intercept.map((_, k) => sum(ofTerm.map(own => own[k % own.length]))));
  const effects = model.terms.map(term => term.effects.map(effect => evaluate(effect, cells)));
  const shares = total(effects), average = total(model.terms.map(term => term.averages));
  if (shares.some(Number.isNaN)) return showStatus(say("overflow"), true);
  const chosen = model.family === "binary" ? 1 : shares.indexOf(Math.max(...shares));
  const moves = movesOf(effects, chosen), isOutside = cells.some(cell => cell.outside);
  const telling = moves.filter(move => Math.abs(move.size) > TELLING)
    .flatMap(move => move.term.columns).find(at => cells[at].blank);
  const cautions = [
    blanks && say("blanks", {blanks, all: cells.length}),
    telling !== undefined && say("telling_blank", {name: model.columns[telling].label}),
    isOutside && say("unsure"),
  ];
  showStatus(cautions.filter(Boolean).join(" "), isOutside || telling !== undefined);
  showProbabilities(shares, chosen);
  const beside = [say("average", {name: outcome(chosen), share: percent(average[chosen])})];
  if (model.threshold !== null) {
    const side = shares[1] >= model.threshold ? "reaches" : "short_of";
    beside.unshift(say(side, {share: percent(model.threshold)}));
  }
  byId("beside").textContent = beside.join(" ");
  showMoves(moves, cells, chosen);
  byId("reasons").hidden = false;
}

const form = document.querySelector("form");
for (const event of ["input", "keyup"]) form.addEventListener(event, update);  // Half a date gives no "input".
form.addEventListener("reset", () => setTimeout(update));
form.addEventListener("submit", event => event.preventDefault());
update();
