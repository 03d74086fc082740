// Shows the page that the address names after its #.
import { codePage, functionPage } from "./code.js";
import { comparePage } from "./compare.js";
import { data, href } from "./data.js";
import { h, hideTip, replace } from "./dom.js";
import { flamePage } from "./flame.js";
import { objectPage, objectsPage } from "./objects.js";
import { overviewPage } from "./overview.js";
import { runPage } from "./run.js";
import { sourcePage } from "./source.js";

// One with no title belongs under the tab before it.
const PAGES = [
    { name: "findings", title: "Findings", draw: overviewPage },
    data.diff && { name: "compare", title: "Comparison", draw: comparePage },
    { name: "flame", title: "Flame graph", draw: flamePage },
    { name: "code", title: "Code", draw: codePage },
    data.functions.length !== 0 && { name: "function", draw: functionPage },
    { name: "source", title: "Source", draw: sourcePage },
    { name: "objects", title: "Objects", draw: objectsPage },
    data.objects.length !== 0 && { name: "object", draw: objectPage },
    { name: "run", title: "Run", draw: runPage },
].filter(Boolean);

function switchTheme() {
    const root = document.documentElement;
    root.dataset.theme = window.getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
}

function showPage() {
    const [name, query] = window.location.hash.slice(1).split("?");
    const at = Math.max(
        PAGES.findIndex((it) => it.name === name),
        0,
    );
    const current = PAGES[PAGES[at].title ? at : at - 1];
    const tab = (it) =>
        it.title &&
        h("a", { href: href(it.name), "aria-current": it === current && "page" }, it.title);
    hideTip();
    replace(
        document.querySelector("header"),
        h("span.brand", {}, "cycleprof"),
        h("nav", {}, PAGES.map(tab)),
        h(
            "button",
            { onclick: switchTheme, title: "Light or dark", "aria-label": "Light or dark" },
            h("i.theme"),
        ),
    );
    replace(
        document.querySelector("main"),
        data.basis && h("p.basis", {}, data.basis),
        PAGES[at].draw(new URLSearchParams(query)),
    );
    const target = document.querySelector(".target");
    window.scrollTo(
        0,
        target ? window.scrollY + target.getBoundingClientRect().top - window.innerHeight / 3 : 0,
    );
}

window.addEventListener("hashchange", showPage);
showPage();
