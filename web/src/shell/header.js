// The top of the page: what was run, the buttons for figures, theme and help, and alerts.
import { go, state } from '#page/model/state';
import { showHelp } from '#page/shell/help';
import { banner, h, span, svg } from '#page/widgets/dom';

/** @typedef {import('#page/model/profile').Profile} Profile */

export function toggleExact() {
    go({ exact: state.exact ? '' : '1' }, true);
}

export function toggleTheme() {
    go({ theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark' }, true);
}

/** @param {Profile} profile @param {Feature[]} features */
export function header(profile, features) {
    const [{ title, facts }] = features.flatMap((feature) => feature.heading?.(profile) ?? []);
    document.title = `${title.slice(0, 80)} · cairn`;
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
        { class: 'page-header' },
        span('logo', svg('svg', { viewBox: '0 0 20 20', 'aria-hidden': 'true' }, stones), 'cairn'),
        h('h1', { class: 'name', title }, title),
        h('span', { class: 'facts dim', title: facts.join(' · ') }, facts.join(' · ')),
        profile.data.only && span('tag', `only ${profile.data.only}`),
        h(
            'button',
            {
                id: 'exact',
                class: 'push',
                title: 'Exact or rounded figures (e)',
                click: toggleExact,
            },
            'Exact figures',
        ),
        h(
            'button',
            {
                id: 'theme',
                class: 'icon',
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

/** The warnings that stand above every view. @param {Profile} profile @param {Feature[]} features */
export function alerts(profile, features) {
    const banners = features
        .flatMap((feature) => feature.alerts?.(profile) ?? [])
        .map((text) => banner('bad', 'Warning', text));
    return banners.length > 0 && h('div', { id: 'alerts', role: 'alert' }, banners);
}
