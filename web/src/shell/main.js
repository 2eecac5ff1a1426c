// Loads the profile, and keeps the page in step with the URL. A view is one module and one row here.
import { empty, fill, h, hideTip } from '#page/widgets/dom';
import { findingsView } from '#page/views/summary/summary';
import { flameView } from '#page/views/general/flame';
import { functionsView } from '#page/views/general/functions';
import { imbalanceView } from '#page/views/jobs/imbalance';
import { doubts, masthead, showHelp, toggleTheme } from '#page/shell/header';
import { processesView } from '#page/views/jobs/processes';
import { loadProfile } from '#page/model/profile';
import { residentView } from '#page/views/resident/resident';
import { SCOPE_KEYS, Scope } from '#page/model/scope';
import { sizesView } from '#page/views/heap/sizes';
import { sourceView } from '#page/views/general/source';
import { chosenMetric, go, href, state, watchState } from '#page/model/state';
import { timelineView } from '#page/views/timeline/timeline';
import { fillToolbar } from '#page/shell/toolbar';
import { touchView } from '#page/views/touch/touch';

const VIEWS = [
    findingsView,
    flameView,
    functionsView,
    sourceView,
    sizesView,
    timelineView,
    touchView,
    residentView,
    imbalanceView,
    processesView,
];

/** The terminal's views that go by another name here. @type {Record<string, State>} */
const TERMINAL_VIEWS = {
    'top-down': { view: 'flame' },
    'bottom-up': { view: 'flame', direction: 'bottom-up' },
    lines: { view: 'source' },
    modules: { view: 'functions' },
    threads: { view: 'processes' },
    growth: { view: 'timeline' },
};

const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function applyTheme() {
    const dark = state.theme ? state.theme === 'dark' : prefersDark.matches;
    document.documentElement.dataset.theme = dark ? 'dark' : 'light';
}

class Page {
    /** @param {import('#page/model/profile').Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.views = VIEWS.filter((view) => view.available(profile));
        this.scope = new Scope(profile, state);
        this.view = this.views[0];
        /** @type {Rendered | undefined} */
        this.rendered = undefined;
        this.tabs = h('nav', { 'aria-label': 'Views' });
        this.toolbar = h('div', { class: 'toolbar' });
        this.main = h('main', {});
        fill(document.body, masthead(profile), doubts(profile), this.tabs, this.toolbar, this.main);
    }

    /** @param {string[]} changed keys of the state; none draws everything again */
    refresh(changed) {
        const focused = document.activeElement?.id;
        const { updates = [] } = this.view;
        // A table sorts itself.
        const pending = changed.filter((key) => !key.startsWith('sort-'));
        hideTip();
        if (!changed.length || pending.some((key) => !updates.includes(key))) this.render(changed);
        else if (pending.length) this.rendered?.update?.();
        const search = document.getElementById('search');
        if (search instanceof HTMLInputElement && search.value !== (state.q ?? ''))
            search.value = state.q ?? '';
        fill(
            this.tabs,
            this.views.map(({ id, title }) =>
                h(
                    'a',
                    {
                        id: `tab-${id}`,
                        href: href({ view: id, q: '' }),
                        'aria-current': id === this.view.id && 'page',
                    },
                    title,
                ),
            ),
        );
        this.tabs
            .querySelector('[aria-current]')
            ?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
        const again = focused ? document.getElementById(focused) : null;
        (again ?? document.getElementById('flame'))?.focus({ preventScroll: true });
    }

    /** @param {string[]} changed */
    render(changed) {
        applyTheme();
        if (changed.some((key) => SCOPE_KEYS.includes(key)))
            this.scope = new Scope(this.profile, state);
        const { scope, main } = this;
        const view = this.views.find(({ id }) => id === state.view) ?? this.views[0];
        const top = view === this.view ? main.scrollTop : 0;
        this.view = view;
        fillToolbar(this.toolbar, scope, view, () => this.rendered?.nextMatch?.());
        if (!scope.processes.includes(true))
            this.rendered = { element: empty('Nothing matches these filters together.') };
        else if (view.accepts && !chosenMetric(scope, view))
            this.rendered = { element: empty('Nothing was measured for this view.') };
        else this.rendered = view.render(scope);
        main.dataset.view = view.id;
        fill(main, this.rendered.element).scrollTop = top;
        this.rendered.update?.();
    }

    nextMetric() {
        const offered = this.scope.metrics.filter((metric) =>
            this.view.accepts?.(metric, this.scope.heap),
        );
        const next =
            offered[(offered.indexOf(chosenMetric(this.scope, this.view)) + 1) % offered.length];
        if (next) go({ metric: next.name });
    }

    /** @param {number} index */
    openView(index) {
        if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
        go({ view: this.views[index].id, q: '' });
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const { target, key } = event;
        if (event.ctrlKey || event.metaKey || event.altKey || target instanceof HTMLSelectElement)
            return;
        if (target instanceof HTMLInputElement && target.type === 'search') {
            if (key !== 'Escape') return;
            target.blur();
            go({ q: '' }, true);
            return;
        }
        if (key === '/') document.getElementById('search')?.focus();
        else if (key === '?') showHelp(this.profile);
        else if (key === 't') toggleTheme();
        else if (key === 'm') this.nextMetric();
        else if (key === 'b' && this.view === flameView)
            go({ direction: state.direction ? '' : 'bottom-up', zoom: '' });
        else if (this.views[Number(key) - 1]) this.openView(Number(key) - 1);
        else return;
        event.preventDefault();
    }
}

applyTheme();
const profile = await loadProfile(document.getElementById('data')?.textContent ?? '').catch(() => {
    fill(
        document.body,
        empty(
            'This page is damaged or cut short, or the browser is too old to unpack it. ' +
                'Copy the file again, or open it in a browser from 2023 or later.',
        ),
    );
});
if (profile) {
    const { view } = profile.data;
    if (view && !location.hash) go(TERMINAL_VIEWS[view] ?? { view }, true);
    const page = new Page(profile);
    page.refresh([]);
    watchState((changed) => page.refresh(changed));
    addEventListener('keydown', (event) => page.press(event));
    prefersDark.addEventListener('change', () => page.refresh([]));
}
