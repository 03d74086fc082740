// What the reader has done on a page stays with its entry in the history, for Back and reloads.

let counts = new Map();

// The parts of a page are told apart by the order in which they are drawn.
export function startPage() {
    counts = new Map();
}

export function keep(key, value) {
    try {
        window.history.replaceState({ ...window.history.state, [key]: value }, "");
    } catch {
        // A browser refuses too many changes in a row, and the page works without.
    }
}

export function kept(key) {
    return (window.history.state || {})[key];
}

// Returns the state as it was left, and a function that keeps it as it is then.
export function remembered(kind, initial) {
    counts.set(kind, (counts.get(kind) || 0) + 1);
    const key = `${kind} ${counts.get(kind)}`;
    const state = { ...initial, ...kept(key) };
    return [state, () => keep(key, state)];
}

// With no argument, it restores the reader's last choice.
export function setTheme(chosen) {
    const root = document.documentElement;
    if (chosen) root.dataset.theme = chosen;
    try {
        if (chosen) window.localStorage.setItem("cycleprof-theme", chosen);
        const stored = window.localStorage.getItem("cycleprof-theme");
        if (stored) root.dataset.theme = stored;
    } catch {
        // A browser may keep nothing for a file.
    }
}
