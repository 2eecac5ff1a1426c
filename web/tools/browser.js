// The system's Chromium or Firefox, for the tests, the benchmark and the screenshot.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { chromium, firefox } from 'playwright-core';

/** Firefox's own services, all of which would use the network. */
const FIREFOX_PREFERENCES = {
    'app.normandy.enabled': false,
    'browser.region.network.url': '',
    'browser.region.update.enabled': false,
    'browser.topsites.contile.enabled': false,
    'datareporting.healthreport.uploadEnabled': false,
    'dom.push.connection.enabled': false,
    'extensions.blocklist.enabled': false,
    'extensions.systemAddon.update.enabled': false,
    'media.gmp-manager.updateEnabled': false,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'services.settings.server': 'data:,#remote-settings-dummy/v1',
    'toolkit.telemetry.enabled': false,
    // A service that a later version adds finds no host, by name or through a proxy.
    'network.dns.disabled': true,
    'network.proxy.type': 0,
    'network.trr.mode': 5,
};

/** @param {string} variable names the program @param {string[]} names or else these, on PATH */
function findProgram(variable, names) {
    const folders = (process.env.PATH ?? '').split(delimiter);
    const path =
        process.env[variable] ??
        names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
    if (!path) throw new Error(`${names[0]} is not on PATH; install it, or set ${variable}`);
    return path;
}

function launchChromium() {
    return chromium.launch({
        executablePath: findProgram('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']),
        args: ['--disable-gpu', '--disable-quic'],
    });
}

function launchFirefox() {
    // Firefox writes to its home, and refuses to run as root in another user's.
    const home = mkdtempSync(join(tmpdir(), 'cairn-firefox-'));
    process.on('exit', () => rmSync(home, { recursive: true, force: true }));
    const inherited = Object.entries(process.env).filter(
        ([name]) => !/^(XDG_|XAUTHORITY$|DBUS_)/.test(name),
    );
    return firefox.launch({
        // This channel is an unpatched Firefox, driven over WebDriver BiDi. From 1.65, Playwright
        // sends a command that Firefox ESR 153 does not know, so package.json keeps it at 1.64.
        channel: 'moz-firefox',
        executablePath: findProgram('FIREFOX', ['firefox-esr', 'firefox']),
        firefoxUserPrefs: FIREFOX_PREFERENCES,
        // Without the last, a release ignores services.settings.server.
        env: { ...Object.fromEntries(inherited), HOME: home, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
    });
}

/** The browser that TEST_BROWSER asks for. */
export const BROWSER = process.env.TEST_BROWSER ?? 'chromium';

export function launchBrowser() {
    if (BROWSER === 'chromium') return launchChromium();
    if (BROWSER === 'firefox') return launchFirefox();
    throw new Error(`TEST_BROWSER is '${BROWSER}'; set it to chromium or firefox`);
}
