// The page rounds every figure as the terminal does: its formatters, in the browser, against the
// tool's own code.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { address, cairn, pageTest } from './support.js';

const UNITS = ['count', 'bytes', 'nanoseconds'];
const SEED = Number(process.env.TEST_SEED ?? 1);

function generator(seed) {
    return () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
}

/** Ties, the points where the unit or the number of decimals changes, and their neighbours. */
function edges() {
    const powers = [0, 1, 2, 3, 4, 5].flatMap((n) => [1024 ** n, 1000 ** n]);
    const amounts = [0, 1, 1.05, 1.15, 1.25, 1.75, 2.25, 9.95, 99.25, 99.95, 100.5, 101.5];
    amounts.push(179.5, 599.5, 999.5, 1000, 1022.5, 1023.5, 1024);
    return [...powers, 6e10, 36e11]
        .flatMap((size) => amounts.map((amount) => Math.round(size * amount)))
        .flatMap((value) => [value - 1, value, value + 1, 0 - value])
        .filter(Number.isSafeInteger);
}

function cases() {
    const random = generator(SEED);
    const below = (limit) => Math.floor(random() * limit);
    const anySize = (bits) => below(2 ** (1 + below(bits)));
    const make = (value, unit, whole) => {
        const peak = { processes: below(4), turnover: anySize(44), bias: anySize(30) };
        const marks = random() < 0.7 ? 0 : below(8);
        return { value, unit, marks, whole, period: 1 + anySize(24), peak };
    };
    const signed = (value) => (random() < 0.15 ? 0 - value : value);
    // Multiples of a quarter are ties in binary too.
    const quarters = () => below(4100) * 2 ** (10 * below(4) + 8);
    return [
        ...edges().flatMap((value) => UNITS.map((_, unit) => make(value, unit, anySize(50)))),
        ...Array.from({ length: 3000 }, () => make(signed(anySize(53)), below(3), anySize(53))),
        ...Array.from({ length: 1000 }, () => make(signed(quarters()), 1, signed(quarters()))),
        ...Array.from({ length: 2001 }, (_, part) => make(part, 0, 2000)),
        ...[0, -5].flatMap((whole) => [0, 1, -1].map((part) => make(part, 0, whole))),
    ];
}

pageTest("figures, changes, shares and margins have the terminal's text", async (page) => {
    const list = cases();
    const lines = list.map(({ peak, ...rest }) =>
        [...Object.values(rest), ...Object.values(peak)].join(' '),
    );
    const expected = execFileSync(join(cairn.binary, '../../tests/print_figures'), {
        input: `${lines.join('\n')}\n`,
        encoding: 'utf8',
    }).split('\n');
    await page.goto(address());
    await page.addScriptTag({
        type: 'module',
        content: `import * as units from '#page/model/units';
            import { marginBytes } from '#page/model/margin';
            window.formatters = { ...units, marginBytes };`,
    });
    await page.waitForFunction(() => window.formatters);
    const shown = await page.evaluate(
        (text) => {
            const { format, formatChange, exact, share, marginBytes } = window.formatters;
            const [sent, units] = JSON.parse(text);
            const show = ({ value, unit, marks, whole, ...metric }) => [
                format(value, units[unit], marks),
                formatChange(value, units[unit], marks),
                exact(value),
                share(value, whole),
                format(marginBytes(value, metric), 'bytes'),
            ];
            return sent.map((one) => show(one).join('|')).join('\n');
        },
        JSON.stringify([list, UNITS]),
    );
    const got = shown.split('\n');
    const wrong = lines.flatMap((line, i) =>
        got[i] === expected[i] ? [] : [`${line}: ${got[i]} is not ${expected[i]}`],
    );
    assert.deepEqual(wrong.slice(0, 10), [], `${wrong.length} differ, with seed ${SEED}`);
});
