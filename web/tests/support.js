// What the page's tests share. One browser serves them all, and each test fails if its page logs
// an error, opens a dialog or asks for anything but itself.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { after, test } from 'node:test';
import { BROWSER, launchBrowser } from '../tools/browser.js';
import { Cairn, ROOT } from '../tools/cairn.js';

const TIMEOUT_MS = 30_000;
const SKIPPED = 77;

export const cairn = new Cairn();
const browser = await launchBrowser();
// Offline, Firefox tries to cancel the page's own data: modules. It resolves no names anyway.
const context = await browser.newContext({ offline: BROWSER !== 'firefox' });
await context.addInitScript(logFailedLoads);
after(() => browser.close());

/** Firefox tells its driver neither of a load that the page's policy blocks, nor of a file's. */
function logFailedLoads() {
    addEventListener('securitypolicyviolation', ({ blockedURI }) =>
        console.error(`blocked ${blockedURI}`),
    );
    addEventListener(
        'error',
        ({ target }) => target !== window && console.error(`failed ${target.src ?? target.href}`),
        true,
    );
}

/** Firefox's driver cannot set the colour scheme, so the page's question is answered for it. */
function answerMedia({ colorScheme }) {
    const ask = window.matchMedia.bind(window);
    window.matchMedia = (query) =>
        query.includes('prefers-color-scheme')
            ? ask(query.includes(colorScheme) ? 'all' : 'not all')
            : ask(query);
}

/** Whether tests/machine.py finds what a part of a test needs. If not, that part is reported as
 * skipped, which fails in CI unless tests/skips.txt lists it. */
export function machineHas(need, part) {
    const words = ['-B', `${ROOT}/tests/skips.py`, `page::${part}`, '--needs', need];
    const { status, stdout, stderr } = spawnSync('python3', words, { encoding: 'utf8' });
    assert.ok(status === 0 || status === SKIPPED, stdout + stderr);
    return status === 0;
}

/** Computes a value when it is first needed. */
export function lazy(make) {
    let value;
    return () => (value ??= make());
}

export const json = (profile, ...flags) =>
    JSON.parse(cairn.call('report', profile, '--json', ...flags));

/** The sum over the call paths, outermost first, for which `keep` is true. */
export function folded(profile, metric, keep) {
    return cairn
        .call('export', profile, '--format', 'folded', '--metric', metric)
        .trim()
        .split('\n')
        .map((line) => line.match(/^(.*) (\d+)$/))
        .reduce((sum, [, path, value]) => sum + (keep(path.split(';')) ? Number(value) : 0), 0);
}

export const program = lazy(() => cairn.compile('tests/programs/report/page.c'));
export const profile = lazy(() => cairn.run([program()]));
export const address = lazy(() => cairn.page('report', profile(), '--source'));

/** Playwright can miss Firefox's steps through the history of one document, and then waits in vain. */
function fillGaps(page) {
    const step = (delta) =>
        new Promise((done) => {
            addEventListener('hashchange', () => done(), { once: true });
            history.go(delta);
        });
    page.goBack = () => page.evaluate(step, -1);
    page.goForward = () => page.evaluate(step, 1);
    page.emulateMedia = (media) => page.addInitScript(answerMedia, media);
}

/** Runs `body` on a new page, and gives what the page did that it must not. */
export async function faultsOf(body) {
    const page = await context.newPage();
    page.setDefaultTimeout(TIMEOUT_MS);
    if (BROWSER === 'firefox') fillGaps(page);
    const faults = [];
    page.on('console', (message) => faults.push(`console: ${message.text()}`));
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('dialog', (dialog) => faults.push('a dialog') && dialog.dismiss());
    page.on('request', (request) => request.isNavigationRequest() || faults.push(request.url()));
    try {
        await body(page);
        // Events come in order, so the last of them is here once this returns.
        await page.evaluate(() => new Promise((done) => setTimeout(done)));
    } catch (error) {
        if (faults.length) throw new Error(faults.join('\n'), { cause: error });
        throw error;
    } finally {
        await page.close();
    }
    return faults;
}

export function pageTest(name, body) {
    test(name, async () => assert.deepEqual(await faultsOf(body), []));
}

/** Waits until `read` gives the expected value, as the page draws some parts a moment later. */
export async function eventually(read, expected) {
    for (
        const deadline = Date.now() + TIMEOUT_MS;
        ;
        await new Promise((done) => setTimeout(done, 20))
    ) {
        try {
            return assert.deepEqual(await read(), expected);
        } catch (error) {
            if (Date.now() > deadline) throw error;
        }
    }
}

/** The exact figures within the matching elements. */
export const figures = (page, selector) =>
    page.$$eval(`${selector} data`, (found) => found.map(({ value }) => Number(value)));
export const texts = (page, selector) => page.locator(selector).allTextContents();
export const sum = (values) => values.reduce((a, b) => a + b, 0);

export const expectFigures = (page, selector, expected) =>
    eventually(() => figures(page, selector), expected);
export const expectTexts = (page, selector, expected) =>
    eventually(() => texts(page, selector), expected);

/** The flame graph's panel lists every metric that is not 0. */
export function expectTotals(page, totals) {
    const read = () =>
        page.$$eval('#box-metrics [data-metric]', (rows) =>
            Object.fromEntries(
                rows.map((row) => [row.dataset.metric, Number(row.querySelector('data').value)]),
            ),
        );
    return eventually(
        read,
        Object.fromEntries(Object.entries(totals).filter(([, value]) => value)),
    );
}

export const expectBox = (page, name, value) =>
    eventually(
        async () => [
            ...(await texts(page, '#details h2')),
            (await figures(page, '#details .headline'))[0],
        ],
        [name, value],
    );

/** The place of a flame graph's row, at a fraction of its width. */
export async function boxPosition(page, depth, fraction) {
    const { width } = await page.locator('canvas').boundingBox();
    return { x: Math.round(width * fraction), y: depth * 21 + 3 };
}

export async function boxColour(page, depth, fraction) {
    const [red, green, blue] = await page.$eval(
        'canvas',
        (canvas, { x, y }) => {
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(canvas, -x, -y);
            return [...copy.getImageData(0, 0, 1, 1).data];
        },
        await boxPosition(page, depth, fraction),
    );
    return Math.abs(red - blue) < 40
        ? 'grey'
        : red < blue
          ? 'blue'
          : green > 170
            ? 'yellow'
            : 'orange';
}

export async function choose(page, select, label) {
    const option = page.locator(`#${select} option`, { hasText: label }).first();
    await page.selectOption(`#${select}`, await option.getAttribute('value'));
}

/** Opens each view in turn, and calls `check` with its title. */
export async function eachView(page, check) {
    await page.waitForSelector('nav a');
    for (const title of await texts(page, 'nav a')) {
        await page.click(`nav a:text-is("${title}")`);
        await expectTexts(page, 'nav [aria-current]', [title]);
        await page.evaluate(
            () => new Promise((done) => setTimeout(() => requestAnimationFrame(done), 60)),
        );
        await check(title);
    }
}
