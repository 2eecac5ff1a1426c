import assert from 'node:assert/strict';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
    address,
    cairn,
    eachView,
    expectFigures,
    expectTexts,
    expectTotals,
    figures,
    json,
    pageTest,
    profile,
    sum,
    texts,
} from './support.js';

pageTest('names stay text in every view', async (page) => {
    const program = cairn.compile('tests/programs/report/page-names.c');
    const markup = '=</script><img src=x onerror=alert(2)>';
    // The same length as the name that it replaces, in the symbols and the debug information.
    const placeholder = 'v'.repeat(markup.length + 5);
    cairn.compile('tests/programs/report/page-names.c', `-Dvictim=${placeholder}`);
    const file = join(cairn.folder, program);
    writeFileSync(
        file,
        readFileSync(file, 'latin1').replaceAll(placeholder, `${markup}";'\n\xff`),
        'latin1',
    );
    const argument = '</title><script>alert(3)</script>{{data}}';
    await page.goto(cairn.page('report', cairn.run([program, argument]), '--source'));
    const seen = {};
    await eachView(page, async (title) => {
        seen[title] = await page.textContent('body');
        assert.equal(await page.locator('body img, body script').count(), 0, title);
    });
    assert.ok(seen.Functions.includes(`${markup}";'\\x0a\\xff`), seen.Functions);
    assert.ok(seen.Source.includes('</script><img src=x onerror=alert(1)>'));
    assert.ok(seen.Processes.includes('</script>"\n\\xff'));
    assert.ok(seen.Findings.includes(argument) && (await page.title()).includes(argument));
});

pageTest('an empty profile says so', async (page) => {
    const nothing = cairn.run(['true']);
    await page.goto(cairn.page('report', nothing));
    await expectTexts(page, '.empty b', ['This profile is empty. ']);
    await expectTexts(page, 'nav a', ['Findings']);
    await page.goto(cairn.page('diff', nothing, nothing));
    await expectTexts(page, '.empty b', ['This profile is empty. ']);
});

pageTest('what is pruned is summed into a visible remainder', async (page) => {
    const { totals, processes } = json(profile());
    for (const limit of ['1', '7', '15']) {
        await page.goto(cairn.page('report', profile(), '--limit', limit));
        await page.waitForSelector('#quality >> text=<smaller paths>');
        await page.click('#tab-flame');
        await expectTotals(page, totals);
        await page.selectOption('#process', '1');
        await expectTotals(page, processes[1].totals);
        await page.selectOption('#process', '');
        await page.selectOption('#metric', 'alloc_bytes');
        await page.click('#tab-functions');
        await page.waitForSelector('#functions >> text=<smaller paths>');
        assert.equal(sum(await figures(page, '#functions td:first-child')), totals.alloc_bytes);
    }
});

pageTest('a killed program has a page, without the figures that it lacks', async (page) => {
    assert.throws(() => cairn.call('run', '-o', 'killed', '--', 'sh', '-c', 'kill -9 $$'));
    const { totals } = json('killed');
    assert.ok(!('lost_bytes' in totals));
    await page.goto(`${cairn.page('report', 'killed')}#view=flame`);
    await expectTotals(page, totals);
    assert.match((await texts(page, '.facts'))[0], /killed by SIGKILL/);
});

pageTest('nonsense in the URL does no harm', async (page) => {
    const keys =
        'metric zoom heap function file line size during direction sort-functions sort-files';
    for (const value of ['99999', '__proto__']) {
        await page.goto(
            `${address()}#${keys
                .split(' ')
                .map((key) => `${key}=${value}`)
                .join('&')}`,
        );
        await expectFigures(page, '.tile[data-metric=alloc_count]', [
            json(profile()).totals.alloc_count,
        ]);
        await eachView(page, async (title) =>
            assert.equal(await page.locator('.empty').count(), 0, title),
        );
    }
    await page.goto(`${address()}#view=none&process=99999`);
    await expectTexts(page, '.empty', ['Nothing matches these filters together.']);
});

pageTest('a page that was cut short says so', async (page) => {
    const file = new URL(cairn.page('report', profile()));
    writeFileSync(file, readFileSync(file).subarray(0, -500));
    await page.goto(file.href);
    await page.waitForSelector('text=damaged or cut short');
});

test('a page that cannot be written leaves the old file, and no other', () => {
    writeFileSync(join(cairn.folder, 'old.html'), 'old');
    const words = ['report', profile(), '--html', 'old.html'];
    const before = readdirSync(cairn.folder);
    assert.throws(
        () => cairn.execute('sh', ['-c', 'ulimit -f 8; exec "$@"', 'sh', cairn.binary, ...words]),
        { status: 2, stderr: /^cairn: cannot write .*old.html: File too large/ },
    );
    assert.deepEqual(readdirSync(cairn.folder), before);
    assert.equal(readFileSync(join(cairn.folder, 'old.html'), 'utf8'), 'old');
    assert.throws(() => cairn.call(...words, '--json'), { status: 2, stderr: /keep one/ });
    assert.throws(() => cairn.call('report', profile(), '--source'), {
        status: 2,
        stderr: /add --html/,
    });
});
