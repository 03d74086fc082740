// The answers that the page holds, and the links between them.
import { h } from "./dom.js";

// The reverse of document.py's packing.
function unpack({ shapes, root }) {
    const open = (value) => {
        if (value === null || typeof value !== "object") return value;
        if (Array.isArray(value)) return value.map(open);
        const [[shape, values]] = Object.entries(value);
        return Object.fromEntries(shapes[shape].map((key, at) => [key, open(values[at])]));
    };
    return open(root);
}

export const data = unpack(JSON.parse(document.getElementById("data").textContent));
export const coverage = data.summary.coverage;
export const extent = coverage.whole_run
    ? "the run"
    : coverage.focus
      ? "the focus"
      : "the selection";

export function href(view, parameters = {}) {
    const query = new URLSearchParams(parameters).toString();
    return `#${view}${query && `?${query}`}`;
}

// `id` is a position as an address has it. With none, it is the first.
export function itemNamed(items, id) {
    return /^\d+$/.test(id === null ? "0" : id) ? items[Number(id)] : undefined;
}

// They are shortened as the terminal's are, by render/names.py.
const shortNames = new Map(data.short_names.map(([name, ...short]) => [name, short]));

export function shortName(name) {
    return (shortNames.get(name) || [name])[0];
}

export function lastPart(name) {
    return (shortNames.get(name) || [name, name])[1];
}

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

export function shortFile(path) {
    const isNamesake = (it) => it.file !== path && baseName(it.file) === baseName(path);
    return data.files.some(isNamesake) ? path : baseName(path);
}

export function placeText(source) {
    if (source.line) return `${shortFile(source.file)}:${source.line}`;
    return source.pc || "(no line)";
}

const listedLines = new Map(
    data.files.map((it) => [it.file, new Map(it.lines.map((row) => [row.line, row]))]),
);

export function listedLine(source) {
    return listedLines.has(source.file) ? listedLines.get(source.file).get(source.line) : undefined;
}

// A link if the report has that page, and otherwise just the text.
function linkTo(target, text, title) {
    return h(
        target ? "a.name" : "span.name",
        { href: target, title: title === text ? null : title },
        text,
    );
}

export function lineLink(source, text = placeText(source)) {
    const at = data.files.findIndex((it) => it.file === source.file);
    return linkTo(
        listedLine(source) && href("source", { file: at, line: source.line }),
        text,
        source.file,
    );
}

// The one that `source` singles out among the namesakes; -1 if there is none.
function positionOf(items, isNamed, source, keys) {
    let found = items.map((it, at) => [it.report, at]).filter(([report]) => isNamed(report));
    for (const key of keys) {
        const narrowed = found.filter(([report]) => report[key] === source[key]);
        if (narrowed.length !== 0) found = narrowed;
    }
    return found.length === 1 ? found[0][1] : -1;
}

export function functionTarget(name, source = {}) {
    const isNamed = (it) => it.name === name || it.instances.includes(name);
    const at = positionOf(data.functions, isNamed, source, ["file", "line"]);
    return at < 0 ? null : href("function", { id: at });
}

export function functionLink(name, source = {}) {
    return name
        ? linkTo(functionTarget(name, source), shortName(name), name)
        : h("span.note", {}, "(no symbol)");
}

export function objectLink(object) {
    // A finding or a culprit has only the name.
    const keys = ["name", "kind", "file", "line"].filter((key) => key in object);
    const at = positionOf(
        data.objects,
        (it) => keys.every((key) => it[key] === object[key]),
        object,
        ["function"],
    );
    return linkTo(at >= 0 && href("object", { id: at }), shortName(object.name), object.name);
}

export function sourceText(source) {
    const row = listedLine(source);
    return row && row.text ? row.text.trim() : "";
}
