// A call path whose label the tool wrote, so that it reads as in the terminal and differs from the
// other rows of its table.
import { span } from '#page/widgets/dom';
import { chain } from '#page/widgets/labels';

/** @param {import('#page/model/profile').Profile} profile @param {LabelledPath} path
 * @param {string} metric one in which the path's line has a figure */
export function pathLabel(profile, path, metric) {
    const tail = path.tail.replaceAll(' < ', ' ‹ ');
    return span('path-label', chain(profile, path, metric), span('dim name', tail));
}
