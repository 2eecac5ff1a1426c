// What the program said it was doing: phases, markers, frames and tasks, under the timeline.
import { format } from '#page/model/units';
import { LEFT } from '#page/widgets/chart';
import { div, hideTip, seriesColour, showTip, svg } from '#page/widgets/dom';
import { threadName } from '#page/widgets/labels';

/** @typedef {import('#page/widgets/chart').TimeAxis} TimeAxis */

const ROW = 21;
const LETTER = 6.6;
const MAX_ROWS = 40;

/** Puts each event in the first row that is free, so nested ones go below.
 * @param {TimedEvent[]} events in order of their start */
function stackRows(events) {
    /** @type {TimedEvent[][]} */
    const rows = [];
    for (const event of events) {
        const free = rows.find((row) => row[row.length - 1].end <= event.start);
        if (free) free.push(event);
        else rows.push([event]);
    }
    return rows;
}

/** @param {string} text @param {number} width */
function fitted(text, width) {
    const room = Math.floor(width / LETTER);
    return text.length <= room ? text : room < 3 ? '' : `${text.slice(0, room - 1)}…`;
}

/** @param {TimeAxis} axis @param {TimedEvent} event @param {TimedEvent | undefined} next
 * @param {number} y @param {string} colour */
function mark(axis, event, next, y, colour) {
    const x = Math.max(LEFT, axis.x(event.start));
    const instant = event.kind === 'marker';
    const width = Math.min(axis.right, axis.x(instant ? (next?.start ?? axis.to) : event.end)) - x;
    const when = `at ${format(event.start, 'nanoseconds')}${instant ? '' : `, for ${format(event.end - event.start, 'nanoseconds')}`}`;
    return svg(
        'g',
        {
            class: event.kind,
            'aria-label': event.name,
            mousemove: (pointer) =>
                showTip(pointer, div('name', event.name), div('dim', `${event.kind} ${when}`)),
            mouseleave: hideTip,
        },
        instant
            ? svg('path', { d: `M${x},${y + 5} l5,5 -5,5 -5,-5z` })
            : svg('rect', {
                  x,
                  y,
                  width: Math.max(width - 1, 1),
                  height: ROW - 2,
                  rx: 2,
                  style: `fill: ${colour}`,
              }),
        svg('text', { x: x + (instant ? 8 : 5), y: y + 14 }, fitted(event.name, width - 12)),
    );
}

/** @param {import('#page/model/profile').Profile} profile @param {TimeAxis} axis @param {TimedEvent[]} events */
export function tracks(profile, axis, events) {
    /** @type {Map<string, TimedEvent[]>} */
    const groups = new Map();
    const colours = new Map();
    for (const event of events) {
        if (!colours.has(event.name)) colours.set(event.name, seriesColour(colours.size));
        if (event.end < axis.from || event.start > axis.to) continue;
        const title = ['task', 'overlapped'].includes(event.kind)
            ? threadName(profile, event.thread)
            : `${event.kind}s`;
        if (!groups.has(title)) groups.set(title, []);
        groups.get(title)?.push(event);
    }
    const rows = [...groups].flatMap(([title, list]) =>
        stackRows(list.sort((a, b) => a.start - b.start)).map((row, index) => ({
            title: index ? '' : title,
            row,
        })),
    );
    if (!rows.length) return null;
    const shown = rows.slice(0, MAX_ROWS);
    const hidden = rows.length - shown.length;
    return svg(
        'svg',
        {
            id: 'tracks',
            class: 'chart',
            width: axis.width,
            height: (shown.length + Math.sign(hidden)) * ROW + 4,
        },
        shown.map(({ title, row }, index) => [
            svg(
                'text',
                { x: LEFT - 8, y: index * ROW + 14, 'text-anchor': 'end' },
                fitted(title, LEFT - 8),
                svg('title', {}, title),
            ),
            row.map((event, i) =>
                mark(axis, event, row[i + 1], index * ROW, colours.get(event.name)),
            ),
        ]),
        hidden > 0 &&
            svg(
                'text',
                { x: LEFT, y: shown.length * ROW + 14 },
                `${hidden} more rows; filter by thread to see them`,
            ),
    );
}
