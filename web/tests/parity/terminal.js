// What the terminal prints, as tables of text.
import assert from 'node:assert/strict';
import { cairn } from '../support.js';

/** Wide and long enough that no row is shortened or summed with others. */
const WHOLE = { COLUMNS: '1000' };
const EVERY_ROW = ['--limit', '1000'];

const printed = new Map();

function report(...words) {
    const key = words.join('\0');
    if (!printed.has(key))
        printed.set(key, cairn.execute(cairn.binary, ['report', ...words], WHOLE));
    return printed.get(key);
}

export class Terminal {
    /** @param flags the terminal's form of the page's filter */
    constructor(profile, flags) {
        this.words = [profile, ...flags];
    }

    json(...more) {
        return JSON.parse(report(...this.words, '--json', ...more));
    }

    summary() {
        return report(...this.words, '--all');
    }

    text(view, ...more) {
        return report(...this.words, '--view', view, ...EVERY_ROW, ...more);
    }

    /** The rows of a view that is one table of a metric, but for the row of the total. */
    rows(view, metric, ...more) {
        const [rows = []] = tablesOf(this.text(view, '--metric', metric, ...more), metric);
        return rows.filter((row) => !Object.values(row).includes('in all'));
    }
}

/**
 * Each table that has a column of this title. A row has its cells by title, and its last one, which
 * keeps its indent, as `label`. The others end where their titles do.
 */
export function tablesOf(text, title) {
    const lines = text.split('\n');
    return lines.flatMap((line, at) => {
        const titles = [...line.matchAll(/\S+(?: \S+)*/g)];
        if (!line.startsWith(' ') || !titles.some(([name]) => name === title)) return [];
        assert.ok(titles.length > 1, line);
        const last = titles.pop();
        const ends = titles.map(({ 0: name, index }) => index + name.length);
        const rows = [];
        for (const row of lines.slice(at + 1)) {
            if (!row.startsWith(' ') || row[last.index - 1] !== ' ') break;
            if (row.trim().startsWith(`${titles[0][0]} `)) break;
            const cells = titles.map(([name], i) => [name, row.slice(ends[i - 1], ends[i]).trim()]);
            rows.push({ ...Object.fromEntries(cells), label: row.slice(last.index).trimEnd() });
        }
        return [rows];
    });
}
