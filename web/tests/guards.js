// Every other test relies on being failed by a page that misbehaves, in either browser.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { address, cairn, faultsOf } from './support.js';

async function expectFault(url, misbehave, argument, pattern) {
    const faults = await faultsOf(async (page) => {
        await page.goto(url);
        await page.evaluate(misbehave, argument);
    });
    assert.match(faults.join('\n'), pattern);
}

const loadImage = (src) =>
    new Promise((done) => {
        const image = Object.assign(new Image(), { src, onload: done, onerror: done });
        document.body.append(image);
    }).then(() => new Promise((done) => setTimeout(done, 50)));

test('a message, an exception and a dialog each fail a test', async () => {
    const faults = await faultsOf(async (page) => {
        await page.goto(address());
        await page.evaluate(() => {
            const script = document.createElement('script');
            script.text = `console.warn('a warning');
                Promise.reject(new Error('a rejection'));
                alert('hello');
                throw new Error('an exception');`;
            document.body.append(script);
            return new Promise((done) => setTimeout(done, 50));
        });
    });
    for (const words of ['a warning', 'a rejection', 'a dialog', 'an exception'])
        assert.match(faults.join('\n'), new RegExp(words));
});

test("a request fails a test, whether or not the page's policy blocks it", async (t) => {
    const server = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
    t.after(() => server.close());
    await once(server, 'listening');
    const served = `http://127.0.0.1:${server.address().port}/served.png`;
    const plain = join(cairn.folder, 'plain.html');
    writeFileSync(plain, '<!doctype html><meta charset="utf-8"><body>');
    const request = (url) => fetch(url).then(String, String);

    await expectFault(address(), loadImage, 'beside.png', /blocked file|failed file/);
    await expectFault(address(), request, served, /blocked http/);
    await expectFault(pathToFileURL(plain).href, loadImage, 'beside.png', /beside\.png/);
    await expectFault(pathToFileURL(plain).href, request, served, /served\.png/);
});
