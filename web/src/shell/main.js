// Loads the profile, and keeps the page in step with the URL. It knows the views only through the
// list in views/features.js.
import { loadProfile } from '#page/model/profile';
import { SCOPE_KEYS, Scope } from '#page/model/scope';
import { chosenMetric, go, href, state, watchState } from '#page/model/state';
import { Focus } from '#page/shell/focus';
import { alerts, header, toggleExact, toggleTheme } from '#page/shell/header';
import { showHelp } from '#page/shell/help';
import { scrollWithKeys } from '#page/shell/scrolling';
import { fillToolbar } from '#page/shell/toolbar';
import { unfollowedFilters } from '#page/shell/unfollowed';
import { FEATURES } from '#page/views/features';
import { empty, fill, h, hideTip } from '#page/widgets/dom';
import { rewriteFigures } from '#page/widgets/labels';

const VIEWS = FEATURES.flatMap(({ views = [] }) => views);
const METRIC_TITLES = new Map(
    FEATURES.flatMap(({ metricTitles = {} }) => Object.entries(metricTitles)),
);

/** The state that shows what the terminal's view of this name does. @param {string} name */
function stateOfView(name) {
    const view = VIEWS.find(({ aliases }) => aliases?.[name]);
    return { view: view?.id ?? name, ...view?.aliases?.[name] };
}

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
        this.toolbar = h('div', {
            id: 'toolbar',
            class: 'toolbar',
            role: 'group',
            'aria-label': 'Filters',
        });
        this.notices = h('div', { class: 'notices', role: 'status' });
        this.main = h('main', { id: 'view', tabindex: -1 });
        this.focus = new Focus(this.main, () => this.rendered?.focusTarget);
        fill(
            document.body,
            header(profile, FEATURES),
            alerts(profile, FEATURES),
            this.tabs,
            this.toolbar,
            this.notices,
            this.main,
        );
    }

    /** @param {string[]} changed keys of the state; none draws everything again */
    refresh(changed) {
        this.focus.across(this.view !== this.wantedView(), () => this.draw(changed));
    }

    wantedView() {
        return this.views.find(({ id }) => id === state.view) ?? this.views[0];
    }

    /** @param {string[]} changed */
    draw(changed) {
        const { updates = [] } = this.view;
        // A table sorts itself.
        const pending = changed.filter((key) => !key.startsWith('sort-') && key !== 'exact');
        document.documentElement.toggleAttribute('data-exact', Boolean(state.exact));
        if (changed.includes('exact')) rewriteFigures();
        document.getElementById('exact')?.setAttribute('aria-pressed', String(!!state.exact));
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
    }

    /** @param {string[]} changed */
    render(changed) {
        applyTheme();
        if (changed.some((key) => SCOPE_KEYS.includes(key)))
            this.scope = new Scope(this.profile, state);
        const { scope, main } = this;
        const view = this.wantedView();
        const top = view === this.view ? main.scrollTop : 0;
        this.view = view;
        fillToolbar(this.toolbar, scope, view, () => this.rendered?.nextMatch?.());
        const standIn = FEATURES.map((feature) => feature.standIn?.(scope, view)).find(Boolean);
        const shown = standIn ?? view;
        fill(
            this.notices,
            unfollowedFilters(scope, shown),
            FEATURES.map((feature) => feature.notice?.(scope, shown)),
        );
        if (!scope.processes.includes(true))
            this.rendered = { element: empty('Nothing matches these filters together.') };
        else if (view.accepts && !chosenMetric(scope, view))
            this.rendered = { element: empty('Nothing was measured for this view.') };
        else this.rendered = shown.render(scope, FEATURES);
        main.dataset.view = view.id;
        main.setAttribute('aria-label', view.title);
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
        this.focus.enterView();
        go({ view: this.views[index].id, q: '' });
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const { target, key } = event;
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        if (target instanceof Element && target.closest('select, dialog')) return;
        if (target instanceof HTMLInputElement && target.type === 'search') {
            if (key !== 'Escape') return;
            go({ q: '' }, true);
            this.focus.enterView();
            return;
        }
        if (key === '/') document.getElementById('search')?.focus();
        else if (key === '?') showHelp(this.profile);
        else if (key === 't') toggleTheme();
        else if (key === 'e') toggleExact();
        else if (key === 'm') this.nextMetric();
        else if (this.view.shortcuts?.[key]) this.view.shortcuts[key]();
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
    const { view, metrics } = profile.data;
    for (const metric of metrics) metric.title = METRIC_TITLES.get(metric.name) ?? metric.name;
    if (view && !location.hash) go(stateOfView(view), true);
    const page = new Page(profile);
    page.refresh([]);
    watchState((changed) => page.refresh(changed));
    addEventListener('keydown', (event) => page.press(event));
    scrollWithKeys(page.main);
    prefersDark.addEventListener('change', () => page.refresh([]));
}
