// The top of the page: what was run, the theme, and help.
import { div, h, span, svg } from '#page/widgets/dom';
import { go } from '#page/model/state';
import { counted, format } from '#page/model/units';

/** @typedef {import('#page/model/profile').Profile} Profile */

const KEYS = [
    ['1 – 9', 'Go to a view'],
    ['/', 'Search; Enter goes to the next match in the flame graph'],
    ['m', 'Next metric'],
    ['b', 'Top-down or bottom-up'],
    ['← ↑ ↓ →', 'Move among boxes, rows and moments'],
    ['Enter', 'Zoom to a box, or open a row'],
    ['Backspace', 'Zoom out one step'],
    ['Escape', 'Reset the zoom, or clear the search'],
    ['t', 'Light or dark'],
    ['?', 'This list'],
];

export function toggleTheme() {
    go({ theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark' }, true);
}

/** @param {Profile} profile */
export function showHelp({ data }) {
    if (document.querySelector('dialog')) return;
    const dialog = h(
        'dialog',
        { close: () => dialog.remove(), click: () => dialog.close() },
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

/** The command, and facts about its run. @param {Profile} profile @returns {[string, string[]]} */
function describe({ data: { diff }, processes, threads }) {
    if (diff)
        return [
            `${diff.old.location} → ${diff.new.location}`,
            [...new Set([diff.old.command, diff.new.command])],
        ];
    const present = processes.flatMap((process) => process ?? []);
    const [first] = present;
    let last = first;
    for (let next; last.successor && (next = processes[last.successor]);) last = next;
    const count = present.filter(({ successor }) => !successor || !processes[successor]).length;
    const threadCount = threads.reduce(
        (sum, thread) =>
            thread && !(thread.main && processes[thread.process]?.successor)
                ? sum + thread.members
                : sum,
        0,
    );
    const hosts = new Set(present.map(({ host }) => host));
    return [
        first.command,
        [
            last.ending,
            last.duration
                ? format((last.started - first.started) * 1e6 + last.duration, 'nanoseconds')
                : '',
            counted(count, 'process') +
                (threadCount > count ? `, ${counted(threadCount, 'thread')}` : ''),
            hosts.size > 1 ? counted(hosts.size, 'host') : first.host,
        ].filter(Boolean),
    ];
}

/** @param {Profile} profile */
export function masthead(profile) {
    const [command, facts] = describe(profile);
    document.title = `${command.slice(0, 80)} · cairn`;
    const stones = [
        [7, 1, 7, 5],
        [3.5, 7, 12, 5],
        [1, 13, 18, 6],
    ].map(([x, y, width, height]) => svg('rect', { x, y, width, height, rx: height / 2 }));
    const halfDisc = svg(
        'svg',
        { viewBox: '0 0 16 16', 'aria-hidden': 'true' },
        svg('circle', {
            cx: 8,
            cy: 8,
            r: 6.5,
            fill: 'none',
            stroke: 'currentColor',
            'stroke-width': 1.5,
        }),
        svg('path', { d: 'M8,1.5 a6.5,6.5 0 0 1 0,13z', fill: 'currentColor' }),
    );
    return h(
        'header',
        { class: 'masthead' },
        span('logo', svg('svg', { viewBox: '0 0 20 20', 'aria-hidden': 'true' }, stones), 'cairn'),
        h('h1', { class: 'name', title: command }, command),
        span('facts dim', facts.join(' · ')),
        profile.data.only && span('tag', `only ${profile.data.only}`),
        h(
            'button',
            {
                id: 'theme',
                class: 'icon push',
                title: 'Light or dark (t)',
                'aria-label': 'Light or dark',
                click: toggleTheme,
            },
            halfDisc,
        ),
        h(
            'button',
            {
                id: 'help',
                class: 'icon',
                title: 'Keys (?)',
                'aria-label': 'Keys',
                click: () => showHelp(profile),
            },
            '?',
        ),
    );
}

/** Why a comparison may mislead. It stands above every view. @param {Profile} profile */
export function doubts({ data: { diff } }) {
    return diff?.doubts.length
        ? h(
              'div',
              { id: 'doubts', role: 'alert' },
              diff.doubts.map((text) =>
                  h('p', { class: 'banner bad' }, h('b', {}, 'Warning'), ` ${text}`),
              ),
          )
        : null;
}
