// The core's table of figures and causes, which comes with the data.
import { data } from "./data.js";
import { modelled } from "./dom.js";

export const CAUSES = data.figures.filter((it) => it.group === "causes");

const shownIn = (view) => data.figures.filter((it) => it.views.includes(view) && !it.group);

// Those that `view` shows, apart from the causes.
export function figuresOfCode(view) {
    return shownIn(view).filter((it) => it.of_code);
}

// Cycles come first.
export function figuresOfObjects(view) {
    return shownIn(view)
        .filter((it) => it.of_objects)
        .sort((a, b) => b.in_cycles - a.in_cycles);
}

export function figureOfCode(key) {
    return data.figures.find((it) => it.of_code && it.key === key);
}

export const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

export const isModelled = (it) => it.modelled || (it.timed && data.summary.timing === "modelled");

// `words`, with a mark if the figure is a model's.
export function marked(figure, words = capitalised(figure.label)) {
    return isModelled(figure) ? [words, " ", modelled()] : words;
}
