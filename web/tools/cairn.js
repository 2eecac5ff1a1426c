// The built cairn, working in a scratch directory.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, parse, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export class Cairn {
    constructor(build = process.env.TEST_BUILD_DIR ?? join(ROOT, 'build')) {
        this.binary = resolve(build, 'bin/cairn');
        this.folder = mkdtempSync(join(tmpdir(), 'cairn-page-'));
        this.made = 0;
        process.on('exit', () => rmSync(this.folder, { recursive: true, force: true }));
    }

    /** Gives standard output, and throws unless the status is 0.
     * @param {string} program @param {string[]} words @param {Record<string, string>} [env] */
    execute(program, words, env = {}) {
        return execFileSync(program, words, {
            cwd: this.folder,
            env: { ...process.env, DEBUGINFOD_URLS: '', ...env },
            encoding: 'utf8',
            stdio: ['ignore', 'pipe', 'pipe'],
            timeout: 120_000,
            maxBuffer: 1 << 30,
        });
    }

    /** @param {string[]} words */
    call(...words) {
        return this.execute(this.binary, words);
    }

    /** @param {string} source from the project's root @param {string[]} flags */
    compile(source, ...flags) {
        const name = `./${parse(source).name}`;
        this.execute(process.env.CC ?? 'cc', [
            '-O2',
            '-g',
            '-pthread',
            '-D_GNU_SOURCE',
            `-I${join(ROOT, 'include')}`,
            join(ROOT, source),
            '-o',
            name,
            ...flags,
        ]);
        return name;
    }

    /** Gives the profile. @param {string[]} command @param {string[]} [flags] */
    run(command, flags = []) {
        const profile = `profile-${++this.made}`;
        this.call('run', '--quiet', ...flags, '-o', profile, '--', ...command);
        return profile;
    }

    /** Gives the page's address. @param {string[]} words a command, to which --html is added */
    page(...words) {
        const file = join(this.folder, `page-${++this.made}.html`);
        this.call(...words, '--html', file);
        return pathToFileURL(file).href;
    }
}
