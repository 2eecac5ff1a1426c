// What the searching views say when nothing that they show matches.
import { go, matchingFunctions } from '#page/model/state';
import { h } from '#page/widgets/dom';

/** Whether the search matches a frame that is folded out of sight.
 * @param {import('#page/model/scope').Measure} measure */
export function matchesFolded({ profile, scope, metric }) {
    if (!scope.folded) return false;
    const sites = profile.sites(metric, true);
    const matches = matchingFunctions(profile.functions);
    return sites.some((site, node) => site !== node && matches[profile.function[node]]);
}

export const unfold = () => go({ frames: 'all' });

/** @param {import('#page/model/scope').Measure} measure @param {string} otherwise */
export const noMatch = (measure, otherwise) =>
    matchesFolded(measure)
        ? [
              'Only folded frames match. ',
              h('button', { id: 'unfold', class: 'link', click: unfold }, 'Show them'),
          ]
        : otherwise;
