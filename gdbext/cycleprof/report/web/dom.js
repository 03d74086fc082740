// Builds elements. A string always becomes a text node, so no name can become markup.

function fill(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (value === null || value === undefined || value === false) continue;
        if (name === "style") Object.assign(element.style, value);
        else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
        else element.setAttribute(name, value === true ? "" : value);
    }
    for (const child of children.flat(Infinity)) if (child) element.append(child);
    return element;
}

// The tag may have classes, as in "td.number".
export function h(tag, attributes = {}, ...children) {
    const [name, ...classes] = tag.split(".");
    const element = fill(document.createElement(name), attributes, children);
    element.classList.add(...classes.filter(Boolean));
    return element;
}

export function svg(name, attributes, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

export function replace(element, ...children) {
    element.textContent = "";
    return fill(element, {}, children);
}

export function hideTip() {
    document.getElementById("tip").hidden = true;
}

// `describe` gets the pointer's place in the element, from 0 to 1 across and down.
export function withTip(element, describe) {
    const tip = document.getElementById("tip");
    const within = (offset, size) => Math.min(Math.max(offset / size, 0), 0.999999);
    element.addEventListener("mouseleave", hideTip);
    element.addEventListener("mousemove", (event) => {
        const box = element.getBoundingClientRect();
        const { clientX: x, clientY: y } = event;
        replace(tip, describe(within(x - box.left, box.width), within(y - box.top, box.height)));
        tip.hidden = false;
        const beside = (at, size, room) =>
            Math.max(at + size + 24 > room ? at - size - 14 : at + 14, 0);
        tip.style.left = `${beside(x, tip.offsetWidth, window.innerWidth)}px`;
        tip.style.top = `${beside(y, tip.offsetHeight, window.innerHeight)}px`;
    });
    return element;
}

export function modelled() {
    return h("span.modelled", { title: "From a model, not measured by the trace" }, "modelled");
}

export function section(title, note, ...children) {
    return h("section", {}, h("h2", {}, title, " ", note && h("small", {}, note)), children);
}

export function note(...children) {
    return h("p.note", {}, children);
}

// Each figure is its label, its value and any notes.
export function tiles(...figures) {
    const tile = ([label, value, ...notes]) =>
        h("div", {}, h("dt", {}, label), h("dd", {}, value), h("dd.note", {}, notes));
    return h("dl.tiles", {}, figures.filter(Boolean).map(tile));
}

// Each fact is its label and its contents. One with no contents is left out.
export function facts(...pairs) {
    const shown = pairs.filter((pair) => pair && pair[1] && pair[1].length !== 0);
    return h(
        "dl.facts",
        {},
        shown.map(([label, it]) => [h("dt", {}, label), h("dd", {}, it)]),
    );
}

export function separated(items, separator = ", ") {
    return items.filter(Boolean).map((item, at) => (at === 0 ? item : [separator, item]));
}
