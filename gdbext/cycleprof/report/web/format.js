// Figures as the commands print them. Unknown is a dash.

export const UNKNOWN = "–";

const formats = [0, 1, 2].map(
    (digits) =>
        new Intl.NumberFormat("en-US", {
            minimumFractionDigits: digits,
            maximumFractionDigits: digits,
        }),
);

export function count(value) {
    if (value === null || value === undefined) return UNKNOWN;
    return value > 0 && value < 10 ? String(Number(value.toFixed(2))) : formats[0].format(value);
}

export function each(value) {
    if (value === null || !Number.isFinite(value)) return UNKNOWN;
    return formats[value < 10 ? 2 : value < 1000 ? 1 : 0].format(value);
}

export function signed(value) {
    if (value === null) return UNKNOWN;
    return (value < 0 ? "−" : value > 0 ? "+" : "") + count(Math.abs(value));
}

export function percent(part, whole, digits = 1) {
    return whole && part !== null ? `${formats[digits].format((100 * part) / whole)}%` : UNKNOWN;
}

export function counted(value, noun, plural = `${noun}s`) {
    return `${count(value)} ${value === 1 ? noun : plural}`;
}

export function bytes(size) {
    if (size === null) return UNKNOWN;
    const units = [
        [2 ** 30, "GiB"],
        [2 ** 20, "MiB"],
        [2 ** 10, "KiB"],
    ];
    const found = units.find(([unit]) => size >= unit && size % unit === 0);
    return found ? `${count(size / found[0])} ${found[1]}` : counted(size, "byte");
}

export function strides(found) {
    const one = (it) =>
        signed(it.bytes) + (it.share < 0.995 ? ` (${percent(it.share, 1, 0)})` : "");
    return found.slice(0, 2).map(one).join(", ");
}

// A length in CSS.
export function widthOf(part, whole) {
    return `${whole ? (100 * part) / whole : 0}%`;
}
