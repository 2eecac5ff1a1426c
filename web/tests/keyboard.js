// The page without a pointer: scrolling, the focus, and exact figures.
import assert from 'node:assert/strict';
import {
    address,
    cairn,
    eachView,
    eventually,
    expectTexts,
    lazy,
    pageTest,
    program,
    texts,
} from './support.js';

/** Low enough that every view has more than fits. */
const LOW_WINDOW = { width: 1000, height: 200 };

const everyView = lazy(() =>
    cairn.page(
        'report',
        cairn.run(['sh', '-c', `${program()}; ${program()}`], ['-e', 'MEMLEAK,MEMCENTRIC']),
        '--source',
    ),
);

const scrolled = (page) =>
    page.$$eval('main, main :is(div, aside)', (panes) =>
        panes.reduce((sum, { scrollTop }) => sum + scrollTop, 0),
    );

const focused = (page) =>
    page.evaluate(() => {
        const { id, localName, textContent } = document.activeElement;
        return id ? `#${id}` : `${localName} ${textContent}`;
    });
const expectFocus = (page, expected) => eventually(() => focused(page), expected);

/** Each pair of keys moves the view down, and up again. */
async function expectScrolling(page, title, ...pairs) {
    for (const [down, up] of pairs) {
        // Source opens on a line, which may be the last.
        await page.keyboard.press(up);
        const top = await scrolled(page);
        await page.keyboard.press(down);
        const bottom = await scrolled(page);
        assert.ok(bottom > top, `${down} does not scroll ${title}`);
        await page.keyboard.press(up);
        assert.ok((await scrolled(page)) < bottom, `${up} does not scroll ${title}`);
    }
}

const PAGES = ['PageDown', 'PageUp'];
const SPACES = ['Space', 'Shift+Space'];
const ARROWS = ['ArrowDown', 'ArrowUp'];

pageTest('the keys scroll every view, after a change of view and after loading', async (page) => {
    await page.setViewportSize(LOW_WINDOW);
    await page.goto(everyView());
    await eachView(page, async (title) => {
        await expectScrolling(page, title, PAGES, ARROWS);
        await page.reload();
        await page.waitForSelector('main > *');
        await page.evaluate(() => new Promise((done) => setTimeout(done, 60)));
        await expectScrolling(page, title, PAGES, SPACES);
    });
});

pageTest('PageDown scrolls from a filter, and the panel that has the focus', async (page) => {
    await page.setViewportSize(LOW_WINDOW);
    await page.goto(`${everyView()}#view=functions`);
    await page.focus('#metric');
    const metric = await page.inputValue('#metric');
    await expectScrolling(page, 'from a filter', PAGES);
    assert.equal(await page.inputValue('#metric'), metric);
    await page.focus('#details tbody tr');
    const tops = () => page.$$eval('.split > *', (panes) => panes.map((pane) => pane.scrollTop));
    const [list, panel] = await tops();
    await page.keyboard.press('PageUp');
    await page.keyboard.press('PageUp');
    await page.keyboard.press('PageDown');
    const [listAfter, panelAfter] = await tops();
    assert.equal(listAfter, list);
    assert.ok(panelAfter > 0 && panelAfter !== panel);
});

pageTest('the focus follows a link into its view, and comes back with Back', async (page) => {
    await page.setViewportSize(LOW_WINDOW);
    await page.goto(address());
    const link = page.locator('main table a.place').last();
    await link.focus();
    const [before, top] = [await focused(page), await scrolled(page)];
    assert.ok(top > 0);
    await page.keyboard.press('Enter');
    await expectFocus(page, `#line-${before.split(':').at(-1)}`);
    await page.goBack();
    await expectFocus(page, before);
    assert.ok(await link.evaluate((element) => element === document.activeElement));
    assert.equal(await scrolled(page), top);

    await page.focus('#tab-functions');
    await page.keyboard.press('Enter');
    await expectTexts(page, 'nav [aria-current]', ['Functions']);
    await expectFocus(page, '#tab-functions');
    await page.keyboard.press('2');
    await expectFocus(page, '#flame');
    await page.focus('#details tbody tr');
    await page.keyboard.press('Enter');
    await eventually(() => page.evaluate(() => /zoom=/.test(location.hash)), true);
    await page.evaluate(() => new Promise((done) => setTimeout(done, 100)));
    assert.ok(await page.evaluate(() => document.activeElement.closest('main') !== null));
});

pageTest('the focus survives a filter, a search, sorting and opening a row', async (page) => {
    await page.goto(`${everyView()}#view=functions&metric=alloc_count`);
    await page.focus('#process');
    await page.keyboard.press('ArrowDown');
    await eventually(() => page.evaluate(() => /process=/.test(location.hash)), true);
    await expectFocus(page, '#process');
    await page.goBack();
    await eventually(() => page.inputValue('#process'), '');
    await expectFocus(page, '#process');

    await page.focus('#sort-functions-0');
    await page.keyboard.press('Enter');
    await page.waitForSelector('#functions [aria-sort=ascending]');
    await expectFocus(page, '#sort-functions-0');

    await page.focus('#functions tbody tr');
    await page.keyboard.press('ArrowDown');
    const row = await focused(page);
    await page.keyboard.press('Enter');
    await page.waitForSelector(`${row}[aria-current]`);
    await expectFocus(page, row);
    assert.equal(await page.locator('#functions tr[tabindex="0"]').count(), 1);

    await page.keyboard.type('/churn');
    await expectFocus(page, '#search');
    await page.keyboard.press('Escape');
    await expectFocus(page, '#view');
});

pageTest('one key makes every figure exact, and none of them is a tab stop', async (page) => {
    await page.goto(everyView());
    const read = () =>
        page.$$eval('main data', (found) =>
            found.map(({ value, textContent, tabIndex }) => ({ value, textContent, tabIndex })),
        );
    let rounded = 0;
    await eachView(page, async (title) => {
        const before = await texts(page, 'main data');
        await page.keyboard.press('e');
        await page.waitForSelector('#exact[aria-pressed=true]');
        const after = await read();
        assert.ok(after.length > 0, title);
        after.forEach(({ value, textContent, tabIndex }, i) => {
            assert.equal(textContent.replace(/[~*,+]| (B|ns|B\/s)$/g, ''), value, title);
            assert.equal(tabIndex, -1);
            rounded += textContent !== before[i];
        });
        const spilling = await page.$$eval('.tile', (tiles) =>
            tiles.filter((tile) => tile.scrollWidth > tile.clientWidth).map((tile) => tile.text),
        );
        assert.deepEqual(spilling, []);
        await page.keyboard.press('e');
        await expectTexts(page, 'main data', before);
    });
    assert.ok(rounded > 20);
});

pageTest('every control has a name, and no id is used twice', async (page) => {
    await page.goto(everyView());
    await eachView(page, async (title) => {
        const faults = await page.evaluate(() => {
            const isNamed = (element) =>
                element.getAttribute('aria-label') ||
                element.labels?.length ||
                (!element.matches('select, div, svg') && element.textContent.trim());
            const controls = document.querySelectorAll('a, button, input, select, [tabindex]');
            const ids = [...document.querySelectorAll('[id]')].map(({ id }) => id);
            return [
                ...[...controls]
                    .filter((one) => !isNamed(one))
                    .map((one) => `${one.localName}#${one.id}.${one.className}`),
                ...ids.filter((id, i) => ids.indexOf(id) !== i),
            ];
        });
        assert.deepEqual(faults, [], title);
    });
});
