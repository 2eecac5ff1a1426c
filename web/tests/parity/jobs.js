// The views of several processes. Each function compares one view under one filter.
import assert from 'node:assert/strict';
import { assertSameRows } from './shown.js';
import { tablesOf } from './terminal.js';

export async function imbalance({ show, terminal, metric }) {
    const { cards } = await show({ metric }, { cards: 'main .card' });
    const { imbalance: cohorts } = terminal.json('--metric', metric);
    assertSameRows(
        cards.map(({ text, values: [mean, deviation, , min, max] }) => [
            text.match(/ over (\d+) (?:forked )?(\w+)/).slice(1),
            [mean, deviation, min, max],
        ]),
        cohorts.map(({ count, between, total: { mean, deviation, min, max } }) => [
            [count, between],
            [Math.round(mean), Math.round(deviation), min, max],
        ]),
        'peers',
    );
    if (!cohorts.length) return;
    assertSameRows(
        cards
            .flatMap(({ tables }) => tables.flat())
            .map((row) => [row.Most, row.Mean, row.Least, row.Deviation, row.label]),
        tablesOf(terminal.text('imbalance', '--metric', metric), 'deviation')
            .flat()
            .filter(({ label }) => label !== 'in all')
            .map((row) => [row.max, row.mean, row.min, row.deviation, row.label]),
        'paths that differ',
    );
}

export async function processes({ show, terminal, metric }) {
    const { tables } = await show({ metric });
    const compare = (view, idOf) => {
        const rows = terminal.rows(view, metric);
        assertSameRows(
            // The page also lists those that have nothing, so that they can be chosen.
            tables[view]
                .filter(({ Share }) => !['0%', '-', ''].includes(Share))
                .map((row) => [row.first, row.Share, idOf(row)]),
            rows
                .filter(({ share }) => !['0%', '-'].includes(share))
                .map((row) => [row[metric], row.share, row.label.match(/^\d*/)[0]]),
            view,
        );
    };
    compare('processes', (row) => row.PID);
    compare('threads', ({ label }) => label.match(/\d*$/)[0]);
    assert.deepEqual(
        tables.processes.map((row) => [Number(row.PID), row.End]).sort(),
        terminal
            .json()
            .processes.map(({ pid, ending }) => [pid, ending])
            .sort(),
    );
}

/** What stands in for a view of call paths, where a merged file has none. */
export async function mergedTotals({ show, terminal, metric }) {
    const { cells } = await show({ metric }, { cells: '#merged-totals tbody tr' });
    assert.deepEqual(
        cells.map(({ values }) => values[0]),
        Object.values(terminal.json().totals).filter(Boolean),
    );
    assert.deepEqual(
        terminal.rows('functions', metric).map(({ label }) => label),
        ['<paths merged>'],
    );
}
