import js from '@eslint/js';
import globals from 'globals';
import { readdirSync } from 'node:fs';

// Names from a profile must never be parsed as markup.
const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property }));

/** The modules under src/FOLDER may import only those of that folder and the given others. */
function layer(folder, ...others) {
    const allowed = [`${folder}/`, ...others];
    const pattern = {
        regex: `^(?!#page/(${allowed.join('|')}))`,
        message: `src/${folder} may import only from #page/{${allowed}}.`,
    };
    const dynamic = {
        selector: 'ImportExpression',
        message: 'Use a static import, which is checked.',
    };
    return {
        files: [`**/src/${folder}/**/*.js`],
        rules: {
            'no-restricted-imports': ['error', { patterns: [pattern] }],
            'no-restricted-syntax': ['error', dynamic],
        },
    };
}

const features = readdirSync(new URL('src/views', import.meta.url), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);

export default [
    js.configs.recommended,
    { languageOptions: { globals: globals.browser } },
    { files: ['**/tests/**/*.js', '**/tools/*.js'], languageOptions: { globals: globals.node } },
    {
        rules: {
            eqeqeq: 'error',
            'no-eval': 'error',
            'no-restricted-properties': ['error', ...markup],
            'no-shadow': 'error',
            'prefer-const': ['error', { destructuring: 'all' }],
        },
    },
    layer('model'),
    layer('widgets', 'model/'),
    ...features.map((name) => layer(`views/${name}`, 'model/', 'widgets/')),
    layer('shell', 'model/', 'widgets/', 'views/features$'),
];
