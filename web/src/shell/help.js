// The dialog that lists the keyboard shortcuts.
import { div, h } from '#page/widgets/dom';

const KEYS = [
    ['1 – 9', 'Go to a view'],
    ['/', 'Search; Enter goes to the next match'],
    ['m', 'Next metric'],
    ['e', 'Exact or rounded figures'],
    ['b', 'Top-down or bottom-up'],
    ['← ↑ ↓ →', 'Move among boxes, rows and moments'],
    ['PgUp PgDn', 'Scroll the view, or the panel that has the focus'],
    ['Enter', 'Zoom to a box, or open a row'],
    ['Backspace', 'Zoom out one step'],
    ['Escape', 'Reset the zoom, or clear the search'],
    ['t', 'Light or dark'],
    ['?', 'This list'],
];

/** @param {import('#page/model/profile').Profile} profile */
export function showHelp({ data }) {
    if (document.querySelector('dialog')) return;
    const dialog = h(
        'dialog',
        { 'aria-label': 'Keys', close: () => dialog.remove(), click: () => dialog.close() },
        h('h2', {}, 'Keys'),
        h(
            'dl',
            {},
            KEYS.map(([key, purpose]) =>
                div('', h('dt', {}, h('kbd', {}, key)), h('dd', {}, purpose)),
            ),
        ),
        h(
            'p',
            { class: 'note' },
            `The address keeps the view, so a link to this file can too. Written by cairn ${data.version}.`,
        ),
    );
    document.body.append(dialog);
    dialog.showModal();
}
