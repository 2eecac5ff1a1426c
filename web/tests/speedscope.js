import { join } from 'node:path';
import { BROWSER } from '../tools/browser.js';
import { cairn, eventually, folded, pageTest, profile } from './support.js';

const VIEWER = new URL('../node_modules/speedscope/dist/release/index.html', import.meta.url).href;

async function readExport(page) {
    cairn.call(
        'export',
        profile(),
        '--format',
        'speedscope',
        '--metric',
        'alloc_count',
        '-o',
        'export.json',
    );
    // The viewer is not ours: it loads files of its own, and logs its progress.
    page.removeAllListeners('request');
    page.removeAllListeners('console');
    await page.goto(VIEWER);
    await page.setInputFiles('input[type=file]', join(cairn.folder, 'export.json'));
    await page.click('text=Sandwich');
    for (const name of ['churn', 'lose', 'make_row']) {
        const total = folded(profile(), 'alloc_count', (path) => path.includes(name));
        const cell = page
            .locator('tr', { has: page.getByText(name, { exact: true }) })
            .locator('td');
        await eventually(
            async () => parseInt((await cell.first().textContent()).replaceAll(',', '')),
            total,
        );
    }
}

// The viewer needs WebGL, which a headless Firefox lacks. No part of our page is tested here.
if (BROWSER === 'chromium')
    pageTest('speedscope reads the export, and finds the same figures', readExport);
