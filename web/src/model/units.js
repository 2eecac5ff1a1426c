// Figures as people read them, in the same words as the terminal's.

export const ESTIMATED = 1;
export const INCOMPLETE = 2;
export const UNKNOWN = 4;

/** @typedef {[name: string, size: number, limit: number][]} Scale */

/** @type {Record<Unit, Scale>} */
const SCALES = {
    bytes: ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'].map((name, i) => [
        name,
        1024 ** i,
        1024,
    ]),
    count: ['M', 'G', 'T', 'P'].map((name, i) => [name, 1e6 * 1000 ** i, 1000]),
    nanoseconds: [
        ['ns', 1, 1000],
        ['us', 1e3, 1000],
        ['ms', 1e6, 1000],
        ['s', 1e9, 600],
        ['min', 6e10, 180],
        ['h', 36e11, 1000],
    ],
};

/** @param {number} value */
export const exact = (value) => String(value).replace(/\B(?<!\.\d*)(?=(\d{3})+(?!\d))/g, ',');

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
    return `${exact(count)} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;
}

/** As C's printf has it: a tie goes to the even digit, where toFixed takes the larger.
 * @param {number} value @param {number} decimals */
export function fixed(value, decimals) {
    const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
    const text = value.toFixed(decimals);
    const last = Number(text.at(-1));
    return isTie && last % 2 ? text.slice(0, -1) + (last - 1) : text;
}

/** The name and size of the unit that suits a value. @param {number} value @param {Unit} unit */
function scaleFor(value, unit) {
    const scale = SCALES[unit];
    return (
        scale.find(([, size, limit]) => Math.abs(value) / size < limit - 0.5) ??
        scale[scale.length - 1]
    );
}

/** @param {number} value @param {Unit} unit */
export function format(value, unit, marks = 0) {
    if (marks & UNKNOWN) return 'unknown';
    const [name, size] = scaleFor(value, unit);
    const amount = value / size;
    let text = `${fixed(amount, size > 1 && Math.abs(amount) < 99.95 ? 1 : 0)} ${name}`;
    if (unit === 'count' && Math.abs(value) < 1e6) text = exact(value);
    if (unit === 'nanoseconds' && !value) text = '0 s';
    return marked(text, marks);
}

/** @param {string} text @param {number} marks */
export const marked = (text, marks) =>
    `${marks & ESTIMATED ? '~' : ''}${text}${marks & INCOMPLETE ? '*' : ''}`;

/** @param {number} change @param {Unit} unit */
export function formatChange(change, unit, marks = 0) {
    const text = format(change, unit, marks);
    return change > 0 ? text.replace(/\d/, '+$&') : text;
}

/** Only all of the whole is 100%, and only none of it 0%. @param {number} part @param {number} whole */
export function share(part, whole) {
    if (!whole) return '-';
    const percent = (100 * part) / whole;
    if (percent > 0 && percent < 0.1) return '<0.1%';
    if (percent > 99.9 && part < whole) return '>99.9%';
    const fine = part && (Math.abs(percent) < 9.95 || (percent > 99 && part < whole));
    return `${fixed(percent, fine ? 1 : 0)}%`;
}

/**
 * At most about `most` round values in a range, with their labels.
 * @param {number} from @param {number} to @param {number} most @param {Unit} unit
 * @returns {[number, string][]}
 */
export function ticks(from, to, most, unit) {
    const [name, size] = unit === 'count' && to < 1e6 ? ['', 1] : scaleFor(to, unit);
    const rough = Math.max(to - from, 1) / size / Math.max(most, 1);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    /** @type {[number, string][]} */
    const list = [];
    for (let i = Math.ceil(from / size / step); i * step * size <= to && list.length < 50; i++) {
        list.push([i * step * size, i ? `${Number((i * step).toPrecision(12))} ${name}` : '0']);
    }
    return list;
}
