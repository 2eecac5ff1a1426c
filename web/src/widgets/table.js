// Sortable tables. Rows beyond those shown are summed into a remainder.
import { hasMargin } from '#page/model/margin';
import { go, state } from '#page/model/state';
import { exact, share } from '#page/model/units';
import { div, fill, h, span } from '#page/widgets/dom';
import { changeFigure, figure, margin } from '#page/widgets/labels';

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: number) => Child} cell
 * @property {(row: number) => number | string} [order] makes it sortable
 * @property {(rows: number[]) => Child} [rest] its cell in the remainder
 * @property {boolean} [text] it is aligned left
 * @property {boolean} [wide] it takes the spare width
 * @property {boolean} [minor] a narrow window leaves it out
 */
/** @typedef {import('#page/model/sums').Sums} Sums */

/** @param {string} title @param {(row: number) => Child} cell @param {Column['order']} [order]
 * @returns {Column} */
export const labelColumn = (title, cell, order) => ({ title, cell, order, text: true, wide: true });

/** @param {number} fraction */
export function bar(fraction, colour = 'var(--accent)') {
    const width = 100 * Math.min(1, Math.abs(fraction) || 0);
    const filled = h('i', { style: `width: ${width}%; background: ${colour}` });
    return h('span', { class: 'bar', 'aria-hidden': 'true' }, filled);
}

/**
 * A figure with its margin and share, or in a comparison the change and both sides.
 * @param {string} title @param {Sums} sums
 * @param {{marks: number, whole?: number, overlaps?: boolean}} options rows that overlap have no sum
 * @returns {Column[]}
 */
export function figureColumns(title, sums, { marks, whole, overlaps }) {
    const { unit, additive, before } = sums.metric;
    /** @param {string} heading @param {'value' | 'before' | 'change'} side @returns {Column} */
    const column = (heading, side) => {
        const show = side === 'change' ? changeFigure : figure;
        return {
            title: heading,
            minor: Boolean(before) && side !== 'change',
            cell: (row) => show(sums[side](row), unit, marks),
            order: (row) => Math.abs(sums[side](row)),
            rest: (rows) => !overlaps && show(sums.over(rows)[side](), unit, marks),
        };
    };
    if (before) {
        const sides = whole === undefined ? [] : [column('Old', 'before'), column('New', 'value')];
        return [column(title, 'change'), ...sides];
    }
    if (whole === undefined || !additive) return [column(title, 'value')];
    const shareCell = (/** @type {number} */ value) =>
        span('share', span('dim', share(value, whole)), bar(value / whole));
    /** @type {Column} */
    const margins = {
        title: 'Margin',
        minor: true,
        cell: (row) => margin(sums.value(row), sums.metric, marks),
        rest: (rows) => !overlaps && margin(sums.over(rows).value(), sums.metric, marks),
    };
    return [
        column(title, 'value'),
        ...(hasMargin(sums.metric, marks) ? [margins] : []),
        {
            title: 'Share',
            minor: true,
            cell: (row) => shareCell(sums.value(row)),
            rest: (rows) => !overlaps && shareCell(sums.over(rows).value()),
        },
    ];
}

/** Numbers start with the largest, and text with A. @param {number[]} rows @param {Column} column */
function sorted(rows, { order }, reversed = false) {
    if (!order) return rows;
    const sign = reversed ? -1 : 1;
    return rows
        .map((row) => ({ row, key: order(row) }))
        .sort((a, b) =>
            a.key === b.key ? 0 : a.key > b.key === (typeof a.key === 'string') ? sign : -sign,
        )
        .map(({ row }) => row);
}

/** @param {Column} column */
const classes = ({ text, wide, minor }) =>
    [text && 'text', wide && 'wide', minor && 'minor'].filter(Boolean).join(' ');

/** Up and Down move among the rows, and Enter opens one. @param {KeyboardEvent} event */
function moveAmongRows(event) {
    const row = event.target;
    if (!(row instanceof HTMLTableRowElement)) return;
    if (event.key === 'Enter') row.click();
    const next =
        event.key === 'ArrowDown'
            ? row.nextElementSibling
            : event.key === 'ArrowUp' && row.previousElementSibling;
    if (!(next instanceof HTMLElement)) return;
    next.focus();
    event.preventDefault();
}

/** Tab leaves a table from the row that has the focus, and comes back to it.
 * @param {FocusEvent} event */
function moveTabStop({ target }) {
    if (!(target instanceof HTMLTableRowElement)) return;
    target.parentElement?.querySelector('tr[tabindex="0"]')?.setAttribute('tabindex', '-1');
    target.tabIndex = 0;
}

/**
 * @param {object} spec
 * @param {string} spec.id also names the order in the URL
 * @param {Column[]} spec.columns
 * @param {number[]} spec.rows
 * @param {number} [spec.limit]
 * @param {number} [spec.sort] the column that orders the rows at first; otherwise they are in order
 * @param {number} [spec.selected]
 * @param {(row: number) => void} [spec.open]
 */
export function table({ id, columns, rows, limit = 100, sort, selected, open }) {
    const element = div('table');
    const key = `sort-${id}`;
    const label = columns.find(({ wide, title }) => wide && title)?.title;

    const heading = (/** @type {Column} */ column, /** @type {number} */ index) => {
        const active = parseInt(state[key] ?? String(sort)) === index;
        const reversed = active && Boolean(state[key]?.endsWith('r'));
        const click = () => {
            go({ [key]: active && !reversed ? `${index}r` : String(index) }, true);
            draw();
        };
        const direction = reversed === Boolean(column.text) ? 'descending' : 'ascending';
        return h(
            'th',
            { class: classes(column), scope: 'col', 'aria-sort': active && direction },
            column.order
                ? h('button', { id: `${key}-${index}`, click }, column.title)
                : column.title,
        );
    };

    /** @param {number} row @param {boolean} isStop one row stands for all in the order of Tab */
    const line = (row, isStop) =>
        h(
            'tr',
            {
                id: `${id}-${row}`,
                'aria-current': row === selected && 'true',
                tabindex: open && (isStop ? 0 : -1),
                click: open && ((event) => event.target.closest('a') || open(row)),
            },
            columns.map((column) => h('td', { class: classes(column) }, column.cell(row))),
        );

    const remainder = (/** @type {number[]} */ rest) =>
        h(
            'tfoot',
            {},
            h(
                'tr',
                {},
                columns.map((column) =>
                    h(
                        'td',
                        { class: classes(column) },
                        !column.wide
                            ? column.rest?.(rest)
                            : h(
                                  'button',
                                  {
                                      class: 'link',
                                      click: () => draw((limit += Math.max(limit, 20))),
                                  },
                                  `${exact(rest.length)} more`,
                              ),
                    ),
                ),
            ),
        );

    /** @param {number} shown */
    function draw(shown = limit) {
        const by = columns[parseInt(state[key] ?? String(sort))];
        const ordered = by ? sorted(rows, by, state[key]?.endsWith('r')) : rows;
        const visible = ordered.slice(0, shown);
        const stop = visible.find((row) => row === selected) ?? visible[0];
        fill(
            element,
            h(
                'table',
                { id, 'aria-label': label, keydown: moveAmongRows, focusin: moveTabStop },
                h('thead', {}, h('tr', {}, columns.map(heading))),
                h(
                    'tbody',
                    {},
                    visible.map((row) => line(row, row === stop)),
                ),
                ordered.length > shown && remainder(ordered.slice(shown)),
            ),
        );
    }
    draw();
    return element;
}
