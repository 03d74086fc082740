// Shows the page that the address names after its #.
import { codePage, functionPage } from "./code.js";
import { comparePage } from "./compare.js";
import { data, href } from "./data.js";
import { h, hideTip, note, replace } from "./dom.js";
import { flamePage } from "./flame.js";
import { keep, kept, setTheme, startPage } from "./memory.js";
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
    const { colorScheme } = window.getComputedStyle(document.documentElement);
    setTheme(colorScheme === "dark" ? "light" : "dark");
}

function missingPage() {
    return [
        h("h1", {}, "This report has no such page"),
        note("The link may be another report's. ", h("a", { href: href("findings") }, "Findings")),
    ];
}

// The link that was followed is drawn anew, and the keyboard goes on from it if it is still there.
function restoreFocus(before) {
    const address = before && before.getAttribute("href");
    if (!address) return;
    const same = [...document.querySelectorAll("nav a")].find((it) => it.getAttribute("href") === address);
    (same || document.querySelector("main")).focus({ preventScroll: true });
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
    const focused = document.activeElement;
    const scrolled = kept("scrolled");
    hideTip();
    startPage();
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
        data.thread !== null && h("p.basis", {}, `This report covers only thread ${data.thread}.`),
        ((!name || PAGES[at].name === name) && PAGES[at].draw(new URLSearchParams(query))) ||
            missingPage(),
    );
    restoreFocus(focused);
    if (scrolled !== undefined) {
        window.scrollTo(0, scrolled);
        return;
    }
    const target = document.querySelector(".target");
    window.scrollTo(
        0,
        target ? window.scrollY + target.getBoundingClientRect().top - window.innerHeight / 3 : 0,
    );
}

window.history.scrollRestoration = "manual";
window.addEventListener("hashchange", showPage);
window.addEventListener("click", () => keep("scrolled", window.scrollY), true);
window.addEventListener("beforeunload", () => keep("scrolled", window.scrollY));
setTheme();
showPage();
